//! Turns one tool call into effects, by the tool's description.

use serde_json::Value;
use snaffle_data::List;
use snaffle_event::{Effect, EffectKind, Exit, WriteMode, path};

use crate::shell::{Shell, Word};
use crate::{Analyzer, Language, Tool, Workspace, edit};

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
            // Servers choose their tools' names, so this is another tool than the one described.
            Some(Err(_)) if name.starts_with("mcp__") => None,
            effects => effects,
        }
        .unwrap_or_else(|| Ok(vec![Effect::new(EffectKind::Mutate)]))
    }

    fn described(&self, name: &str, tool: &Tool, input: &Value) -> Result<Vec<Effect>, InputError> {
        let Some(kind) = tool.effect else { return Ok(Vec::new()) };
        let required = |names: &List<String>| {
            argument(input, names)
                .ok_or_else(|| InputError { tool: name.into(), argument: names[0].clone() })
        };
        let workspace = argument(input, &tool.folder).map(|folder| Workspace {
            cwd: path::resolve(&self.workspace.cwd, folder),
            ..self.workspace.clone()
        });
        let mut shell = Shell::new(Analyzer {
            workspace: workspace.as_ref().unwrap_or(self.workspace),
            ..*self
        });
        if !tool.command.is_empty() {
            let background = tool.background.iter().any(|name| input[name] == true);
            shell.run_call(
                required(&tool.command)?,
                tool.language.unwrap_or(Language::Shell),
                if background { Exit::Background } else { Exit::Reported },
            );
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
                _ if tool.path.is_empty() => None,
                EffectKind::Read | EffectKind::Write | EffectKind::Delete => {
                    Some(required(&tool.path)?)
                }
                _ => argument(input, &tool.path).or(Some(".")),
            };
            // A listing's pattern may start with the folder that it is aimed at.
            let folder = argument(input, &tool.text).filter(|_| kind == EffectKind::List).and_then(
                |pattern| {
                    Some(pattern.split(['*', '?', '[', '{']).next()?.rsplit_once('/')?.0)
                        .filter(|folder| !folder.is_empty())
                },
            );
            let Some(target) = target.map(|target| match folder {
                Some(folder) if !path::is_absolute(folder) && !folder.starts_with('~') => {
                    Word::known(format!("{target}/{folder}"))
                }
                _ => Word::known(folder.unwrap_or(target)),
            }) else {
                return Ok(vec![self.complete(Effect::new(kind), tool, input)]);
            };
            let aimed =
                argument(input, &tool.only).and_then(|glob| target.narrowed_to(&Word::known(glob)));
            return Ok([target]
                .iter()
                .chain(&aimed)
                .map(|word| self.complete(shell.target(kind, word), tool, input))
                .collect());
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
                    edits
                        .iter()
                        .filter_map(|one| argument(one, names))
                        .collect::<Vec<_>>()
                        .join("\n")
                };
                edit::partial(
                    self.as_write(effect, WriteMode::Edit),
                    &joined(&tool.replaces),
                    &joined(&tool.text),
                )
            }
            EffectKind::Network => match effect
                .text
                .as_deref()
                .filter(|text| !text.contains(' ') && text.contains(['.', ':']))
            {
                Some(address) => crate::address::contact(&Word::known(address)),
                None => effect,
            },
            EffectKind::Read => {
                let number =
                    |name: &Option<String>| u32::try_from(input[name.as_ref()?].as_u64()?).ok();
                let (first, count) = (number(&tool.offset), number(&tool.limit));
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

fn argument<'a>(input: &'a Value, names: &List<String>) -> Option<&'a str> {
    names.iter().find_map(|name| input[name].as_str())
}

/// `like`, with each word `{name}` replaced by that argument's text, or by each text of its list.
fn fill(like: &str, tool: &str, input: &Value) -> Result<String, InputError> {
    let word = |word: &str| {
        let Some(name) = word.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else {
            return Ok(word.to_owned());
        };
        let items =
            input[name].as_array().map_or(std::slice::from_ref(&input[name]), Vec::as_slice);
        let texts: Option<Vec<_>> = items.iter().map(Value::as_str).collect();
        texts
            .and_then(|texts| shlex::try_join(texts).ok())
            .ok_or_else(|| InputError { tool: tool.into(), argument: name.into() })
    };
    Ok(like.split(' ').map(word).collect::<Result<Vec<_>, _>>()?.join(" "))
}
