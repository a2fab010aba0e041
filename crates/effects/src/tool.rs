//! Turns one tool call into effects, by the tool's description.

use serde_json::Value;
use snaffle_data::List;
use snaffle_event::{Effect, EffectKind, Exit, WriteMode, one_or_many, path};

use crate::shell::{Shell, Word};
use crate::{Analyzer, Language, Tool, Workspace, edit};

/// The tool that runs a shell command. Hosts' own names for it are translated to this one.
pub const SHELL_TOOL: &str = "Bash";

/// A call lacks the argument that says what it acts on.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("a `{tool}` call needs a string in `{argument}`")]
pub struct InputError {
    /// The tool's name.
    pub tool: String,
    /// The argument's name.
    pub argument: String,
}

impl Analyzer<'_> {
    /// The effects of calling the tool `name` with `input`, in the order in which they happen.
    pub fn effects(&self, name: &str, input: &Value) -> Result<Vec<Effect>, InputError> {
        match self.catalog.tool(name).map(|tool| self.described(name, tool, input)) {
            // Servers choose their tools' names, so an MCP tool that lacks an argument is not the one described.
            Some(effects) if effects.is_ok() || !name.starts_with("mcp__") => effects,
            _ => Ok(vec![Effect::new(EffectKind::Mutate)]),
        }
    }

    fn described(&self, name: &str, tool: &Tool, input: &Value) -> Result<Vec<Effect>, InputError> {
        let Some(kind) = tool.effect else { return Ok(Vec::new()) };
        let required = |names: &List<String>| {
            argument(input, names)
                .ok_or_else(|| InputError { tool: name.into(), argument: names[0].clone() })
        };
        let moved = argument(input, &tool.folder).map(|folder| Workspace {
            cwd: path::resolve(&self.workspace.cwd, folder),
            ..self.workspace.clone()
        });
        let workspace = moved.as_ref().unwrap_or(self.workspace);
        let mut shell = Shell::new(Analyzer { workspace, ..*self });
        if !tool.command.is_empty() {
            let background = tool.background.iter().any(|name| input[name] == true);
            let exit = if background { Exit::Background } else { Exit::Reported };
            let language = tool.language.unwrap_or(Language::Shell);
            shell.run_call(required(&tool.command)?, language, exit);
        } else if let Some(like) = &tool.like {
            shell.run_call(&fill(like, name, input)?, Language::Shell, Exit::Reported);
        } else if !tool.patch.is_empty() {
            shell.apply_patch(required(&tool.patch)?);
        } else {
            // A list in place of one path or address stands for each of its items.
            let names = if kind == EffectKind::Network { &tool.text } else { &tool.path };
            if let Some((key, items)) =
                names.iter().find_map(|key| Some((key, input[key].as_array()?)))
            {
                let mut one = input.clone();
                let items = if items.is_empty() { &[Value::Null][..] } else { items };
                let effects = items.iter().map(|item| {
                    one[key] = item.as_str().into();
                    self.described(name, tool, &one)
                });
                return Ok(effects.collect::<Result<Vec<_>, _>>()?.concat());
            }
            let target = match kind {
                _ if tool.path.is_empty() => {
                    return Ok(vec![self.complete(Effect::new(kind), tool, input)]);
                }
                EffectKind::Read | EffectKind::Write | EffectKind::Delete => required(&tool.path)?,
                _ => argument(input, &tool.path).unwrap_or("."),
            };
            let target = Word::known(match argument(input, &tool.text) {
                Some(pattern) if kind == EffectKind::List => listed_folder(target, pattern),
                _ => target.to_owned(),
            });
            let only = argument(input, &tool.only).map(Word::known);
            let aimed = only.and_then(|glob| target.narrowed_to(&glob));
            let effect = |word| self.complete(shell.target(kind, word), tool, input);
            return Ok([target].iter().chain(&aimed).map(effect).collect());
        }
        Ok(shell.finish())
    }

    fn complete(&self, mut effect: Effect, tool: &Tool, input: &Value) -> Effect {
        effect.text = argument(input, &tool.text).map(str::to_owned);
        match effect.kind {
            EffectKind::Write if tool.replaces.is_empty() => {
                edit::whole(self.as_write(effect, WriteMode::Replace))
            }
            EffectKind::Write => {
                // Some tools take a list of edits, each with the same two arguments.
                let edits =
                    input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
                let joined = |names| {
                    let texts: Vec<_> =
                        edits.iter().filter_map(|one| argument(one, names)).collect();
                    texts.join("\n")
                };
                let write = self.as_write(effect, WriteMode::Edit);
                edit::partial(write, &joined(&tool.replaces), &joined(&tool.text))
            }
            EffectKind::Network => match &effect.text {
                Some(address) if !address.contains(' ') && address.contains(['.', ':']) => {
                    crate::address::contact(&Word::known(address))
                }
                _ => effect,
            },
            EffectKind::Read => {
                let number =
                    |name: &Option<String>| u32::try_from(input[name.as_ref()?].as_u64()?).ok();
                let first = number(&tool.offset);
                let count = number(&tool.limit);
                let last = count.map_or(u32::MAX, |count| count.saturating_add(first.unwrap_or(0)));
                Effect { lines: first.or(count).map(|_| (first.unwrap_or(1), last)), ..effect }
            }
            EffectKind::Search => Effect { recursive: true, ..effect },
            EffectKind::List => {
                let pattern = effect.text.take().unwrap_or_default();
                effect.recursive = pattern.contains("**");
                // A pattern of nothing but wildcards looks for nothing in particular.
                effect.text = pattern.contains(char::is_alphanumeric).then_some(pattern);
                effect
            }
            _ => effect,
        }
    }
}

/// The folder that a listing of `target` is aimed at, which its `pattern` may start with.
fn listed_folder(target: &str, pattern: &str) -> String {
    let literal = pattern.split(['*', '?', '[', '{']).next().unwrap_or_default();
    match literal.rsplit_once('/').map_or("", |(folder, _)| folder) {
        "" => target.to_owned(),
        folder if path::is_absolute(folder) || folder.starts_with('~') => folder.to_owned(),
        folder => format!("{target}/{folder}"),
    }
}

fn argument<'a>(input: &'a Value, names: &List<String>) -> Option<&'a str> {
    names.iter().find_map(|name| input[name].as_str())
}

/// `like`, with each word `{name}` replaced by that argument's text, or by each text of its list.
fn fill(like: &str, tool: &str, input: &Value) -> Result<String, InputError> {
    let word = |word: &str| {
        let Some(name) = word.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else {
            return Ok(word.to_owned());
        };
        let texts: Option<Vec<_>> = one_or_many(&input[name]).iter().map(Value::as_str).collect();
        texts
            .and_then(|texts| shlex::try_join(texts).ok())
            .ok_or_else(|| InputError { tool: tool.into(), argument: name.into() })
    };
    Ok(like.split(' ').map(word).collect::<Result<Vec<_>, _>>()?.join(" "))
}

/// What an editing tool's call would make of `text`, if each of its edits is sure to fit.
pub fn apply_edits(text: String, effect: &Effect, input: &Value) -> Option<String> {
    // A program's pattern is no literal text, and may fit more than it spells.
    if effect.program.is_some() {
        return None;
    }
    let replace = |text: String, old: &str, new: &str, edit: &Value| {
        let old = if text.contains('\r') { old.to_owned() } else { old.replace("\r\n", "\n") };
        let fits = text.matches(&old).count() == 1 || edit["replace_all"] == true;
        (fits && !old.is_empty()).then(|| text.replace(&old, new))
    };
    let Some(edits) = input["edits"].as_array() else {
        let old = input["old_string"].as_str().or(effect.replaced.as_deref())?;
        let new = input["new_string"].as_str().or(effect.text.as_deref())?;
        return replace(text, old, new, input);
    };
    edits.iter().try_fold(text, |text, edit| {
        let part = |names: [&str; 2]| names.iter().find_map(|name| edit[name].as_str());
        replace(text, part(["old_string", "oldText"])?, part(["new_string", "newText"])?, edit)
    })
}
