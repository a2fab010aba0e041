//! Adds Snaffle's hooks to a host's JSON settings and takes them out again, leaving every other byte as it is.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::json::Json;
use crate::{HookTiming, Host};

/// Above the hook's own deadline, so that the hook always answers first.
pub(crate) const TIMEOUT_SECONDS: u64 = 10;
/// The same for a stop, at which the policy's checks may run.
pub(crate) const STOP_TIMEOUT_SECONDS: u64 = 600;

/// Whom hooks are installed for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InstallScope {
    /// One project.
    Project,
    /// All of the user's projects.
    User,
}

/// A settings file is not what its host documents.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(pub(crate) String);

pub(crate) type Result<T> = std::result::Result<T, SettingsError>;

/// Why a host would not run its hooks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Obstacle {
    /// What is wrong.
    pub problem: String,
    /// What the person can do.
    pub fix: String,
}

/// The text of a file that holds a host's hooks. Empty text stands for no file.
pub trait HooksFile: Sync {
    /// `text` with hooks that run `program`, in place of any earlier ones of Snaffle's.
    fn install(&self, host: &'static dyn Host, text: &str, program: &str) -> Result<String>;

    /// `text` without Snaffle's hooks.
    fn uninstall(&self, text: &str) -> Result<String>;

    /// Each of Snaffle's hooks in `text`: its event, and its shell command.
    fn installed(&self, host: &'static dyn Host, text: &str) -> Result<Vec<(String, String)>>;
}

/// Hooks that are listed by event under `hooks`.
pub(crate) struct JsonHooks {
    /// The host reads comments in the file.
    pub(crate) has_comments: bool,
    /// What a new file starts as.
    pub(crate) blank: &'static str,
    /// One entry of an event's list, from its command, its stage and its timeout in seconds.
    pub(crate) entry: fn(String, HookTiming, u64) -> Value,
}

/// The shell command for one event. The event's name lets the hook answer in the right form even if the payload is unreadable.
pub(crate) fn command(program: &str, host: &dyn Host, event: &str) -> Result<String> {
    shlex::try_join([program, "hook", host.name(), event])
        .map_err(|_| SettingsError("the program's path cannot be quoted".into()))
}

impl HooksFile for JsonHooks {
    fn install(&self, host: &'static dyn Host, text: &str, program: &str) -> Result<String> {
        let wrong = |what: &str| SettingsError(what.to_owned());
        let (bom, text) = split_bom(text);
        let root =
            parse(if text.trim().is_empty() { self.blank } else { text }, self.has_comments)?;
        let settings =
            root.object_value().ok_or_else(|| wrong("the file must hold a JSON object"))?;
        let hooks = settings
            .object_value_or_create("hooks")
            .ok_or_else(|| wrong("`hooks` must be an object"))?;
        for (event, stage) in host.hooked_events() {
            let timeout =
                if stage == HookTiming::Stop { STOP_TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
            let entry = (self.entry)(command(program, host, event)?, stage, timeout);
            let list = hooks.array_value_or_create(event);
            let list = list.ok_or_else(|| wrong(&format!("`hooks.{event}` must be a list")))?;
            // One that is right stays where it is, since a host may trust hooks by their position.
            if !list.elements().iter().any(|known| known.to_serde_value().as_ref() == Some(&entry))
            {
                remove_ours(&list);
                list.append(input(entry));
            }
        }
        Ok(format!("{bom}{root}"))
    }

    fn uninstall(&self, whole: &str) -> Result<String> {
        let (bom, text) = split_bom(whole);
        let root = parse(text, self.has_comments)?;
        let Some(hooks) = hooks_of(&root) else { return Ok(whole.to_owned()) };
        let mut has_removed = false;
        for event in hooks.properties() {
            let Some(list) = event.array_value().filter(remove_ours) else { continue };
            has_removed = true;
            if list.elements().is_empty() {
                event.remove();
            }
        }
        let key = root.object_value().and_then(|settings| settings.get("hooks"));
        if has_removed
            && hooks.properties().is_empty()
            && let Some(key) = key
        {
            key.remove();
        }
        let rest = root.to_string();
        let is_blank = rest.split_whitespace().collect::<String>()
            == self.blank.split_whitespace().collect::<String>();
        Ok(if has_removed && is_blank { String::new() } else { format!("{bom}{rest}") })
    }

    fn installed(&self, _: &'static dyn Host, text: &str) -> Result<Vec<(String, String)>> {
        let root = parse(split_bom(text).1, self.has_comments)?;
        let mut found = Vec::new();
        for event in hooks_of(&root).iter().flat_map(CstObject::properties) {
            // A matcher keeps some events from the hook.
            let is_whole = |entry: &CstNode| {
                let entry = entry.to_serde_value();
                entry.is_some_and(|it| matches!(it.str_at("matcher"), "" | "*" | ".*"))
            };
            let entries =
                event.array_value().into_iter().flat_map(|list| list.elements()).filter(is_whole);
            let handlers = entries
                .flat_map(|entry| group(&entry).map_or(vec![entry], |group| group.elements()));
            let name = event.decoded_name().unwrap_or_default();
            found.extend(
                handlers.filter_map(|handler| Some((name.clone(), our_command(&handler)?))),
            );
        }
        Ok(found)
    }
}

/// The byte order mark that some editors save, and the rest.
fn split_bom(text: &str) -> (&str, &str) {
    let rest = text.trim_start_matches('\u{feff}');
    (text.strip_suffix(rest).unwrap_or_default(), rest)
}

/// What the host would refuse is refused too, or the hooks would be added to a file that it never loads.
fn parse(text: &str, allow_comments: bool) -> Result<CstRootNode> {
    let options = ParseOptions {
        allow_comments,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    CstRootNode::parse(text, &options).map_err(|error| SettingsError(error.to_string()))
}

/// The settings in `file`, or `null` if there are none that can be read.
pub(crate) fn read(file: &Path) -> Value {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    parse(split_bom(&text).1, true).ok().and_then(|root| root.to_serde_value()).unwrap_or_default()
}

/// The obstacle, if the first of `files` that sets the key at `pointer` sets it to `off`.
pub(crate) fn switched_off(
    files: &[std::path::PathBuf],
    pointer: &str,
    off: bool,
) -> Option<Obstacle> {
    let (file, value) =
        files.iter().find_map(|file| Some((file, read(file).pointer(pointer)?.as_bool()?)))?;
    let key = pointer.trim_start_matches('/').replace('/', ".");
    (value == off).then(|| Obstacle {
        problem: format!("`{key}` is {off} in {}, so no hook runs", file.display()),
        fix: "Remove that setting.".into(),
    })
}

fn hooks_of(root: &CstRootNode) -> Option<CstObject> {
    root.object_value()?.object_value("hooks")
}

/// The handlers of an entry, where the host puts them in groups.
fn group(entry: &CstNode) -> Option<CstArray> {
    entry.as_object()?.array_value("hooks")
}

/// Removes Snaffle's handlers with the groups that this empties, and says whether there were any.
fn remove_ours(list: &CstArray) -> bool {
    let mut has_removed = false;
    for entry in list.elements() {
        let group = group(&entry).filter(remove_ours);
        has_removed |= group.is_some();
        if group.is_some_and(|group| group.elements().is_empty()) || our_command(&entry).is_some() {
            has_removed = true;
            entry.remove();
        }
    }
    has_removed
}

fn our_command(handler: &CstNode) -> Option<String> {
    let handler = handler.to_serde_value()?;
    let command = handler.at("command").as_str().or(handler.at("bash").as_str())?;
    let is_ours = matches!(shlex::split(command)?.as_slice(), [program, hook, host, ..]
        if snaffle_event::path::name(program).starts_with("snaffle") && hook == "hook" && crate::host(host).is_some());
    is_ours.then(|| command.to_owned())
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.into_iter().map(|(key, value)| (key, input(value))).collect(),
        ),
    }
}
