//! What `echo` and `printf` print.

use super::{Stream, Word, unescape};

/// What the program `name` prints when it is given `args`.
pub(super) fn print(name: &str, args: &[Word]) -> Stream {
    if name == "printf" {
        let has_dashes = args.first().is_some_and(|arg| arg.text == "--");
        return Stream::Text(printf(&args[usize::from(has_dashes)..]));
    }
    let is_option = |arg: &&Word| {
        let letters = arg.text.strip_prefix('-').unwrap_or_default();
        !letters.is_empty() && letters.chars().all(|letter| "neE".contains(letter))
    };
    let (options, operands) = args.split_at(args.iter().take_while(is_option).count());
    let has = |letter| options.iter().any(|option| option.text.contains(letter));
    let mut text = Word::join(operands, " ");
    if has('e') {
        text = text.map_known(unescape);
    }
    if !has('n') {
        text.push(&Word::known("\n"));
    }
    Stream::Text(text)
}

/// Fills in a format, again and again until the values that follow it are used up.
pub(super) fn printf(args: &[Word]) -> Word {
    let mut printed = Word::default();
    let Some((format, values)) = args.split_first() else { return printed };
    let parts = format.parts();
    let mut values = values.iter();
    loop {
        let left = values.len();
        for part in &parts {
            if !part.is_known() {
                printed.push(part);
                continue;
            }
            let mut rest = part.text.as_str();
            while let Some((before, after)) = rest.split_once('%') {
                printed.push(&Word::known(unescape(before)));
                let mut characters =
                    after.trim_start_matches(|c| "-+ #.0123456789".contains(c)).chars();
                let letter = characters.next();
                let is_plain = after.starts_with(char::is_alphabetic);
                rest = characters.as_str();
                if letter == Some('%') {
                    printed.push(&Word::known("%"));
                    continue;
                }
                let value = values.next().cloned().unwrap_or_default();
                printed.push(&match letter {
                    Some('s') if is_plain || !after.starts_with('.') => value,
                    Some('d' | 'i') if is_plain => value,
                    Some('b') => value.map_known(unescape),
                    Some('q') => {
                        value.map_known(|text| shlex::try_quote(text).unwrap_or_default().into())
                    }
                    _ => Word::unknown(value.text),
                });
            }
            printed.push(&Word::known(unescape(rest)));
        }
        if values.len() == 0 || values.len() == left || printed.is_cut {
            return printed;
        }
    }
}
