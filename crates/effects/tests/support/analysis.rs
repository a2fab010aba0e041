//! Analyses calls with the built-in tables, in the project `/home/dev/app`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};
use snaffle_data::SourceFile;
use snaffle_effects::{
    Analyzer, BUILT_IN_PROGRAMS, BUILT_IN_TOOLS, Catalog, NoFacts, TaskNames, Tool, Workspace,
};
use snaffle_event::{Effect, FileKinds};

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let tools: BTreeMap<String, Tool> =
        SourceFile::new("tools", BUILT_IN_TOOLS).parse().unwrap().unwrap();
    let programs = SourceFile::new("programs", BUILT_IN_PROGRAMS).parse().unwrap().unwrap();
    Catalog::new(
        Vec::new(),
        tools.into_iter().collect(),
        programs,
        FileKinds::built_in(),
        TaskNames::built_in(),
    )
});

pub(crate) fn call(tool: &str, input: &Value) -> Vec<Effect> {
    let workspace = Workspace::recorded("/home/dev/app");
    Analyzer { catalog: &CATALOG, workspace: &workspace, facts: &NoFacts }
        .effects(tool, input)
        .unwrap()
}

pub(crate) fn shell(command: &str) -> Vec<Effect> {
    call("Bash", &json!({ "command": command }))
}
