//! Compares a command's wildcard with a rule's pattern, where the disk cannot say what it stands for.
//!
//! Both are single parts of a path. Nearly any two wildcards have some name in common, so
//! [`aims_at`] also asks that the command spell out some of what the pattern spells out.

/// No file has a name of more characters, and a wildcard can have a `*` between each two.
const MAX_TOKENS: usize = 2 * 255 + 1;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token<'a> {
    Literal(char),
    /// `[a-z]`, with its brackets.
    Class(&'a str),
    AnyOne,
    AnyRun,
}

/// Whether the shell would expand `text`.
pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?']) || text.find('[').is_some_and(|open| text[open..].contains(']'))
}

/// Whether the shell would put `name` in place of `wildcard`. Only a dot matches a leading dot.
pub fn expands_to(wildcard: &str, name: &str) -> bool {
    wildcard == name
        || (fast_glob::glob_match(wildcard, name)
            && (wildcard.starts_with('.') || !name.starts_with('.')))
}

/// Whether the shell could expand `wildcard` to a name that `pattern` matches.
pub fn overlaps(wildcard: &str, pattern: &str) -> bool {
    alternatives(pattern).iter().any(|pattern| shared_characters(wildcard, pattern).is_some())
}

/// Whether `wildcard` picks out names that `pattern` matches, as `.en?` does and `*.json` does not.
pub fn aims_at(wildcard: &str, pattern: &str) -> bool {
    let is_name = !is_pattern(pattern) && !pattern.contains('{');
    alternatives(pattern).iter().any(|pattern| {
        let starts_alike = wildcard.chars().next() == pattern.chars().next();
        let needed = if starts_alike && (is_name || pattern.starts_with('.')) { 1 } else { 2 };
        shared_characters(wildcard, pattern).is_some_and(|shared| shared >= needed)
    })
}

/// `a{b,c}` as `ab` and `ac`.
pub fn alternatives(pattern: &str) -> Vec<String> {
    let innermost = pattern.find('}').and_then(|close| Some((pattern[..close].rfind('{')?, close)));
    let Some((open, close)) = innermost else { return vec![pattern.to_owned()] };
    let before = &pattern[..open];
    let after = &pattern[close + 1..];
    let choices = pattern[open + 1..close].split(',');
    choices.flat_map(|choice| alternatives(&format!("{before}{choice}{after}"))).collect()
}

/// The most characters that both spell out literally, in any name that both match. `None` if there is no such name.
fn shared_characters(wildcard: &str, pattern: &str) -> Option<usize> {
    let ours = tokens(wildcard);
    if ours.len() > MAX_TOKENS || (pattern.starts_with('.') && !wildcard.starts_with('.')) {
        return None;
    }
    let theirs = tokens(pattern);
    // Many files share the extension of `secrets.json`, so it tells nothing. That of `*.pem` does.
    let telling = match theirs.iter().rposition(|token| *token == Token::Literal('.')) {
        Some(dot) if theirs[..dot].iter().any(|token| *token != Token::AnyRun) => dot,
        _ => theirs.len(),
    };
    // `best[i][j]` is the answer for `ours[i..]` and `theirs[j..]`.
    let mut best = vec![vec![None; theirs.len() + 2]; ours.len() + 2];
    for i in (0..=ours.len()).rev() {
        for j in (0..=theirs.len()).rev() {
            best[i][j] = match (ours.get(i), theirs.get(j)) {
                (None, None) => Some(0),
                (Some(Token::AnyRun), _) | (_, Some(Token::AnyRun)) => {
                    best[i + 1][j].max(best[i][j + 1])
                }
                (Some(ours), Some(Token::Literal(wanted))) if ours.admits(*wanted) => {
                    let counts = j < telling && *ours != Token::AnyOne;
                    best[i + 1][j + 1].map(|shared| shared + usize::from(counts))
                }
                (Some(Token::Literal(given)), Some(theirs)) if !theirs.admits(*given) => None,
                (Some(_), Some(Token::Class(_) | Token::AnyOne)) => best[i + 1][j + 1],
                _ => None,
            };
        }
    }
    best[0][0]
}

impl Token<'_> {
    fn admits(self, character: char) -> bool {
        match self {
            Self::Literal(own) => own == character,
            Self::Class(class) => fast_glob::glob_match(class, character.to_string()),
            Self::AnyOne | Self::AnyRun => true,
        }
    }
}

fn tokens(mut text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let class = if first == '[' { text.find(']').filter(|&close| close > 1) } else { None };
        tokens.push(match (first, class) {
            (_, Some(close)) => Token::Class(&text[..=close]),
            ('*', _) => Token::AnyRun,
            ('?', _) => Token::AnyOne,
            _ => Token::Literal(first),
        });
        text = &text[class.map_or(first.len_utf8(), |close| close + 1)..];
    }
    tokens.dedup_by(|a, b| *a == Token::AnyRun && *b == Token::AnyRun);
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_aims_at_what_it_spells_out() {
        let secrets = "{secret,credentials}.{json,yaml}";
        for (wildcard, pattern, expected) in [
            (".en?", ".env", true),
            (".e[n]v", ".env", true),
            (".*", ".env", true),
            ("priv*", "private", true),
            ("id_*", "id_{rsa,dsa}", true),
            ("*rsa", "id_{rsa,dsa}", true),
            ("server.k*", "*.{pem,key}", true),
            ("cred*", secrets, true),
            ("*", ".env", false),
            ("*", "*.pem", false),
            ("*.json", secrets, false),
            ("c*", secrets, false),
            ("*_test.json", "service-account*.json", false),
            ("main.*", "*.key", false),
            ("test_*", "*.pem", false),
            (".git*", ".env.*", false),
        ] {
            assert_eq!(aims_at(wildcard, pattern), expected, "{wildcard} at {pattern}");
        }
    }

    #[test]
    fn two_wildcards_overlap_if_some_name_fits_both() {
        assert!(overlaps("*", "shadow") && overlaps("a*", "*.sql") && overlaps("?", "[a-c]"));
        assert!(!overlaps("*", ".ssh") && !overlaps("*.md", "*.sql") && !overlaps("d", "[a-c]"));
    }
}
