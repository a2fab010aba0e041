//! `find`, whose arguments are a small language of their own.

use snaffle_event::{Effect, EffectKind};

use super::program::Run;
use super::{Shell, Stream, Word};

impl Shell<'_> {
    pub(super) fn find(&mut self, run: &Run) -> Stream {
        let args = &run.args
            [run.args.iter().take_while(|arg| matches!(&*arg.text, "-H" | "-L" | "-P")).count()..];
        let (roots, expression) = args
            .split_at(args.iter().take_while(|arg| !arg.text.starts_with(['-', '(', '!'])).count());
        let here = [Word::known(".")];
        let roots = if roots.is_empty() { &here } else { roots };

        // Tests that come after an action do not hold it back.
        let tests = expression
            .iter()
            .take_while(|arg| !matches!(&*arg.text, "-delete" | "-exec" | "-execdir"))
            .count();
        let names = sought_names(&expression[..tests]);
        let shallow = expression.iter().any(|arg| arg.text == "-maxdepth");
        for root in roots {
            let text = (!names.is_empty()).then(|| Word::join(&names, " ").text);
            self.emit_on(EffectKind::List, root, |effect| Effect {
                recursive: !shallow,
                text,
                ..effect
            });
        }

        let anything = [Word::known("*")];
        let names = if names.is_empty() { &anything } else { &names[..] };
        let found: Vec<_> = roots
            .iter()
            .flat_map(|root| names.iter().map(move |name| Word::join([root, name], "/**/")))
            .collect();
        let mut rest = expression.iter();
        while let Some(arg) = rest.next() {
            match &*arg.text {
                // Removing what is empty loses nothing.
                "-empty" => break,
                "-delete" => {
                    for pattern in &found {
                        self.emit_on(EffectKind::Delete, pattern, |effect| Effect {
                            recursive: true,
                            ..effect
                        });
                    }
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let command: Vec<_> = rest
                        .by_ref()
                        .take_while(|arg| !matches!(&*arg.text, ";" | "+"))
                        .cloned()
                        .collect();
                    self.run_on_each(&command, "{}", &found, run);
                }
                _ => {}
            }
        }
        Stream::Paths(found)
    }
}

/// The name patterns that the expression selects by. Negated and pruned ones select everything else.
/// Too many to follow count as none, which selects everything.
fn sought_names(expression: &[Word]) -> Vec<Word> {
    let text = |index: usize| expression.get(index).map_or("", |word| word.text.as_str());
    let selects = |&index: &usize| {
        matches!(text(index), "-name" | "-iname" | "-path" | "-ipath")
            && !(index > 0 && matches!(text(index - 1), "!" | "-not"))
            && !(text(index + 2) == "-prune" && text(index + 3) == "-o")
    };
    let patterns =
        (0..expression.len()).filter(selects).filter_map(|index| expression.get(index + 1));
    let names: Vec<_> = patterns.cloned().collect();
    if names.len() > super::MAX_UNROLLED { Vec::new() } else { names }
}
