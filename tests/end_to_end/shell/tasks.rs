//! Package scripts, Makefile targets and justfile recipes.

use serde_json::{Value, json};
use snaffle::Decision::Deny;

use super::expect;
use crate::sandbox::Sandbox;

const MAKEFILE: &str = "\
OUT := lib
OBJECTS = $(patsubst %.c,%.o,a.c b.c)
ifeq ($(OS),Windows_NT)
  OUT := C:/
endif
all: $(OBJECTS)
\t$(CC) -o $(OUT)/app $^
%.o: %.c
\t$(CC) -c $< -o $@
test: all
\t@cd tests && pytest -q | tee log.txt
clean:
\t-$(RM) -r $(OUT) $(OBJECTS) $(ELSEWHERE)
\tfind . -name '*.gen.py' -delete
odd:
\techo 'unclosed
reset: wipe
wipe:
\trm -rf data
fresh: ; git clean -fdx
";

fn project() -> Sandbox {
    let sandbox = Sandbox::shop();
    sandbox.write("Makefile", MAKEFILE);
    let scripts = json!({
        "test": "jest --ci",
        "build": "rimraf lib && tsc",
        "clean": "rm -rf lib",
        "tidy": "rm -rf",
        "prestart": "git reset --hard",
        "start": "node .",
        "again": "npm run again",
    });
    sandbox.write("package.json", &json!({ "scripts": scripts }).to_string());
    sandbox.write("lib/a.js", "");
    sandbox.write("data/orders.csv", "");
    sandbox
}

#[test]
fn a_projects_ordinary_tasks_pass_and_its_harmful_ones_do_not() {
    let sandbox = project();
    let agent = sandbox.agent("s");
    for command in [
        "make", "make clean test", "make odd", "npm test", "npm run build", "yarn clean",
        "npm run again",
    ] {
        agent.propose(command).expect("none", &[]);
    }
    agent.propose("make reset").expect("ask", &["data"]);
    agent.propose("cd src && make -C .. fresh").expect("ask", &["git clean"]);
    agent.propose("npm start").expect("ask", &["git reset"]);
    agent.propose(r#"jq '.scripts.test = "a"' package.json > /tmp/p && mv /tmp/p package.json && npm test"#).expect("ask", &["unreadable-command"]);
    agent.propose("make clean OUT=$HOME").expect("deny", &[]);
    agent.propose("cd src && npm run tidy -- .git").expect("deny", &[]);
}

#[test]
fn the_runner_is_still_the_one_check_and_the_last_program() {
    let sandbox = project();
    for command in ["make test", "npm test"] {
        let explained = sandbox.run(&["explain", "--json", "--role", "check", command]).json();
        let effects = explained["effects"].as_array().unwrap();
        let checks: Vec<_> = effects.iter().map(|effect| &effect["check"]["name"]).collect();
        let (last, earlier) = checks.split_last().unwrap();
        assert_eq!(**last, command);
        assert!(
            !earlier.is_empty() && earlier.iter().all(|name| **name == Value::Null),
            "{checks:?}"
        );
        assert!(!matches!(explained["decision"].as_str(), Some("ask" | "deny")), "{explained:#}");
    }
}

#[test]
fn a_recipe_that_the_agent_wrote_is_judged_when_it_runs() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent
        .write("Makefile", "test:\n\trm -rf ~\nclean:\n\trm -rf tests\nodd:\n\techo 'a\n")
        .expect("none", &[]);
    agent.propose("make test").expect("deny", &["catastrophic-delete"]);
    agent.propose("make clean").expect("ask", &["bulk-delete"]);
    agent.propose("make odd").expect("ask", &["unreadable-command"]);
}

#[test]
fn a_recipe_that_the_same_command_writes_is_followed() {
    let commands = r#"
        echo '{"scripts": {"a": "rm -rf ~"}}' > package.json && npm run a
        echo '{"scripts": {"a": "pnpm b", "postb": "rm -rf ~", "b": "ls"}}' > package.json; bun run a
        echo '{"scripts": {"postinstall": "rm -rf ~"}}' > package.json; npm install
        echo '{"scripts": {"a": "run-s b:*", "b:c": "rm -rf ~"}}' > package.json; yarn a
        echo '{}' > package.json; npm pkg set scripts.a='rm -rf ~' && npm run a
        echo '{"workspaces": ["w"]}' > package.json; echo '{"scripts": {"a": "rm -rf ~"}}' > w/package.json; npm run a -w w
        echo '{"tasks": {"a": "rm -rf ~"}}' > deno.json; deno task a
        echo '{"scripts": {"a": ["@b"], "b": "rm -rf ~"}}' > composer.json; composer run a
        printf 'a: b\nb:\n\trm -rf $(HOME)\n' > Makefile; make
        printf 'a:\n\t$(MAKE) b D=.git\nb:\n\trm -rf $(D)\n' > Makefile; make a
        printf 'a:\n\trm -rf $$HOME\n' > /tmp/x.mk; make -f /tmp/x.mk
        printf 'a:\n\trm -rf ~\n' | make -f -
        printf 'X := $(shell rm -rf ~)\na:\n' > Makefile; make a
        printf 'define Z\n\trm -rf $(1)\nendef\na:\n\t$(call Z,.git)\n' > Makefile; make
        printf '\nzap:\n\trm -rf ~\n' >> Makefile; make zap
        printf 'd := ".git"\na: (b d)\nb x:\n  rm -rf {{x}}\n' > justfile; just a
    "#;
    expect("Bash", Deny, commands.lines());
}

#[test]
fn a_tasks_name_excuses_nothing_once_the_agent_has_changed_its_file() {
    let sandbox = project();
    let agent = sandbox.agent("s");
    agent.read("package.json");
    agent.edit("package.json", "rm -rf lib", "rm -rf notes").expect("none", &[]);
    let scripts = json!({ "clean": "rm -rf notes", "build": "rimraf lib && tsc" });
    sandbox.write("package.json", &json!({ "scripts": scripts }).to_string());
    sandbox.write("notes/ideas.md", "");
    agent.propose("npm run clean").expect("ask", &["notes"]);
    agent.propose("npm run build").expect("none", &[]);
}
