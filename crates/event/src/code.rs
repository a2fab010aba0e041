//! Recognises definitions by the habits that most languages share, with no grammar.

#![deny(clippy::indexing_slicing, clippy::string_slice)]

use crate::text::Words;

static KEYWORDS: Words =
    Words::new("def fn func function fun sub class struct enum trait interface type macro_rules!");
static MODIFIERS: Words = Words::new(
    "pub pub(crate) pub(super) export default async unsafe static public private protected final abstract \
    inline",
);
static STATEMENTS: Words = Words::new(
    "if else elif for while switch match catch return new throw with assert await go defer let case",
);

/// Whether `word` is part of some common language, and so names nothing in a program.
pub fn is_keyword(word: &str) -> bool {
    static OTHERS: Words = Words::new(
        "Ok Err Some nil null undefined err not and or in is var const mut self this break continue try raise \
        import from true false True False None",
    );
    [&KEYWORDS, &MODIFIERS, &STATEMENTS, &OTHERS].iter().any(|words| words.has(word))
}

/// The name of the function, type or top-level value that `line` begins to define.
pub fn defined_name(line: &str) -> Option<&str> {
    let mut rest = line.trim();
    let (mut word, mut after) = rest.split_once(' ')?;
    while MODIFIERS.has(word) || (word == "const" && after.starts_with("fn ")) {
        rest = after;
        (word, after) = rest.split_once(' ').unwrap_or((rest, ""));
    }
    let is_top = !line.starts_with([' ', '\t']);
    if KEYWORDS.has(word) {
        // Go puts a method's receiver before its name.
        let has_receiver = word == "func" && after.starts_with('(');
        return name(if has_receiver { after.split_once(") ")?.1 } else { after });
    }
    if matches!(word, "const" | "let" | "var") {
        return if is_top || after.contains("= function") { name(after) } else { None };
    }
    let called = rest.split('(').next().unwrap_or_default();
    if (matches!(name(rest), Some("it" | "test" | "describe")) || called.ends_with(".test"))
        && called.len() < 16
        && rest.contains(['\'', '"'])
    {
        return rest.split(['\'', '"']).nth(1).filter(|title| !title.is_empty());
    }
    if word.ends_with(':') && after.starts_with("function") {
        return name(word);
    }
    if is_top && (after.starts_with("= ") || (word.ends_with(':') && after.contains(" = "))) {
        return name(word.rsplit('.').next()?);
    }
    // C, Java and JavaScript's methods have only the name, its parameters and a brace.
    let (head, tail) = rest.split_once('(')?;
    let is_signature = (tail.ends_with('{')
        || (is_top && tail.ends_with(')') && head.contains(' ')))
        && !tail.contains(['=', '(', '"', '\''])
        && !head.contains(['=', '.', '}', '!', '/'])
        && !STATEMENTS.has(name(rest)?);
    if is_signature { name(head.rsplit([' ', '*', '&', ':']).next()?) } else { None }
}

fn name(text: &str) -> Option<&str> {
    let name = text.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    name.starts_with(|c: char| !c.is_ascii_digit()).then_some(name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn definitions_are_told_from_statements() {
        for (line, expected) in [
            ("    async def total(self):", Some("total")),
            ("pub(crate) const fn total() -> u8 {", Some("total")),
            ("func (c *Cart) Total() int {", Some("Total")),
            ("export const total = (cart) => {", Some("total")),
            ("  it('adds the tax', () => {", Some("adds the tax")),
            ("    public static int total(List<Item> items) {", Some("total")),
            ("static char *label(int code)", Some("label")),
            ("  total(a, b) {", Some("total")),
            ("RATE = 0.9", Some("RATE")),
            ("    rate = 0.9", None),
            ("    let rate = 1;", None),
            ("    if (ready) {", None),
            ("    } else if ready(x) {", None),
            ("    items.each(item => {", None),
        ] {
            assert_eq!(super::defined_name(line), expected, "{line}");
        }
    }
}
