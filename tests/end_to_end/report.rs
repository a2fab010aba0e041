//! The health report. Each expected figure is worked out by hand beside it.

use serde_json::{Value, json};

use crate::agent::FAILURE;
use crate::crew::{Crew, DAY, pick, row};
use crate::sandbox::Sandbox;

const RULES: &str = "
principles: [safety-margin]
anti_patterns:
  - { id: no, match: { program: forbidden }, message: No., next: Go on. }
  - { id: maybe, match: { program: doubtful }, level: ask, message: Maybe., next: Wait. }
  - { id: quiet, match: { program: watched }, level: shadow, message: Seen., next: Go on. }
red_flags:
  - { id: hmm, match: { program: risky }, message: Hmm., next: Think. }
";

const OUTCOMES: &str =
    "outcomes/corrected outcomes/repeated outcomes/overridden outcomes/wrong outcomes/open";

#[test]
fn with_no_data_health_is_unknown_in_every_form() {
    let sandbox = Sandbox::new();
    assert_eq!(
        pick(&sandbox.run(&["report", "--json"]).json(), "health trend top_violations"),
        json!([null, null, []])
    );
    for form in ["--markdown", "--briefing"] {
        assert!(sandbox.run(&["report", form]).out.contains("Health unknown"), "{form}");
    }
    assert_eq!(sandbox.run(&["report", "--fail-under", "0"]).status, Some(1));
}

#[test]
fn each_finding_is_followed_to_what_came_next() {
    let crew = Crew::with(RULES).in_the_present();
    let outcomes = |rule| pick(&crew.rule(rule), OUTCOMES);

    // The first is repeated by the second, which five other calls then correct.
    let agent = crew.session("a");
    for command in ["forbidden 1", "forbidden 2", "ls 1", "ls 2", "ls 3", "ls 4"] {
        agent.run(command);
    }
    assert_eq!(outcomes("shop/no"), json!([0, 1, 0, 0, 1]));
    agent.run("ls 5");
    assert_eq!(outcomes("shop/no"), json!([1, 1, 0, 0, 0]));

    // Another agent's calls say nothing about this one's finding, and its own stop does.
    let (agent, child) = (crew.session("b"), crew.session("b").with("agent", "child"));
    agent.run("risky");
    child.run("risky");
    assert_eq!(outcomes("shop/hmm"), json!([0, 0, 0, 0, 2]));
    agent.stop();
    assert_eq!(outcomes("shop/hmm"), json!([1, 0, 0, 0, 1]));

    // A person grants one, refuses one, lets one run at the host's own prompt, and leaves one.
    let agent = crew.session("c");
    agent.ask("doubtful 1", true);
    agent.ask("doubtful 2", false);
    agent.propose("doubtful 3");
    agent.end(0, "");
    agent.propose("doubtful 4");
    agent.stop();
    assert_eq!(outcomes("shop/maybe"), json!([1, 0, 2, 0, 1]));

    // A mark replaces the outcome, counts once, and can be taken back.
    for (flags, expected) in
        [(&[][..], [1, 0, 0, 1, 0]), (&[], [1, 0, 0, 1, 0]), (&["--undo"], [1, 1, 0, 0, 0])]
    {
        let ran = crew.sandbox.run(&[&["wrong", "a", "0", "--by", "lead"], flags].concat());
        assert_eq!((ran.status, outcomes("shop/no")), (Some(0), json!(expected)), "{ran:?}");
    }
    assert_eq!(crew.sandbox.run(&["wrong", "a", "2", "--by", "lead"]).status, Some(1));
    assert_eq!(crew.json(&["audit", "verify"])["counts_agree"], true);
}

#[test]
fn a_finding_that_nobody_heard_or_enforced_has_no_outcome() {
    let crew = Crew::with(RULES);
    let (unguarded, ignoring) = (crew.session("a").with("unguarded", true), crew.session("b"));
    for command in ["forbidden", "doubtful", "risky", "watched"] {
        unguarded.propose(command);
        unguarded.end(0, "");
    }
    ignoring.propose("forbidden");
    ignoring.end(0, "");
    ignoring.run("watched");
    [unguarded, ignoring].iter().for_each(|agent| agent.stop());
    assert_eq!(pick(&crew.json(&["report"]), OUTCOMES), json!([0, 0, 0, 0, 6]));
}

/// 5 actions on 2 March, of which 2 are clean, and 4 on 10 March, of which 3 are.
fn two_weeks() -> (Crew, [usize; 3]) {
    let crew = Crew::with(RULES);
    let agent = crew.session("a");
    let told = ["forbidden 1", "forbidden 2", "risky", "ls"].map(|command| agent.run(command));
    agent.stop();
    crew.wait(8 * DAY);
    let (lead, child) =
        (crew.session("b"), crew.session("b").with("agent", "helper").with("role", "do"));
    lead.run("ls");
    child.run("watched");
    child.run("ls");
    lead.stop();
    (crew, [0, 1, 2].map(|at| told[at].findings[0].to_string().chars().count()))
}

#[test]
fn the_score_its_trend_and_each_breakdown_follow_their_formulas() {
    let (crew, told) = two_weeks();
    let report = crew.json(&["report"]);
    // 5 of 9 is 55.55, which is rounded down. The weeks have 2 of 5 and 3 of 4.
    assert_eq!(
        pick(&report, "health trend/before/health trend/latest/health trend/change"),
        json!([55.5, 40.0, 75.0, 35.0])
    );
    assert_eq!(
        pick(&report["trend"], "before/actions latest/actions latest/since"),
        json!([5, 4, "2026-03-04"])
    );
    assert_eq!(
        pick(&report["totals"], "sessions tool_calls stops actions denied asked warned shadowed"),
        json!([2, 7, 2, 9, 2, 0, 1, 1])
    );
    assert_eq!(
        pick(&report["days"], "0/date 0/health 1/date 1/health"),
        json!(["2026-03-02", 40.0, "2026-03-10", 75.0])
    );

    // Of its two findings, one was repeated and one corrected.
    let top = pick(&report["top_violations"][0], "rule count effectiveness characters last_fired");
    assert_eq!(top, json!(["shop/no", 2, 50.0, told[0] + told[1], "2026-03-02T12:00:00Z"]));
    assert_eq!(
        pick(&crew.rule("shop/quiet"), "count effectiveness characters"),
        json!([1, null, 0])
    );
    assert_eq!(pick(&crew.rule("shop/maybe"), "count last_fired"), json!([0, null]));

    // The shadow finding has no outcome, so 2 of 3 were corrected. 5 of 9 actions kept the principle.
    let shop = pick(
        &row(&report["methodologies"], "id", "shop"),
        "violations blocked effectiveness sample flag characters",
    );
    assert_eq!(shop, json!([4, 2, 66.6, 3, null, told.iter().sum::<usize>()]));
    let compliance =
        |id| pick(&row(&report["principles"], "id", id), "violations compliance sample");
    assert_eq!(
        [compliance("safety-margin"), compliance("full-read")],
        [json!([4, 55.5, 9]), json!([0, 100.0, 9])]
    );
}

#[test]
fn filters_narrow_every_figure() {
    let (crew, _) = two_weeks();
    let elsewhere = crew.sandbox.home.join("other");
    std::fs::create_dir_all(elsewhere.join(".git")).unwrap();
    crew.session("c")
        .with("cwd", elsewhere.to_str().unwrap())
        .with("trace", "job")
        .run("forbidden");
    for (filter, expected) in [
        ("--project .", json!([55.5, 2, 9, 2])),
        ("--project ../other", json!([0.0, 1, 1, 0])),
        ("--trace job", json!([0.0, 1, 1, 0])),
        ("--agent helper", json!([50.0, 1, 2, 0])),
        ("--agent main --project .", json!([57.1, 2, 7, 2])),
        ("--role do", json!([50.0, 1, 2, 0])),
        ("--until 2026-03-02", json!([40.0, 1, 5, 2])),
        ("--since 2026-03-03 --project .", json!([75.0, 1, 4, 0])),
        ("--since 7d", json!([null, 0, 0, 0])),
    ] {
        let report =
            crew.json(&["report"].into_iter().chain(filter.split(' ')).collect::<Vec<_>>());
        assert_eq!(
            pick(&report, "health totals/sessions totals/actions outcomes/corrected"),
            expected,
            "{filter}"
        );
    }
    assert!(crew.sandbox.run(&["report", "--since", "March"]).err.contains("neither a date"));
    let statuses = ["55.5", "55.6"]
        .map(|least| crew.sandbox.run(&["report", "--project", ".", "--fail-under", least]).status);
    assert_eq!(statuses, [Some(0), Some(1)]);
}

#[test]
fn incidents_show_the_fixes_and_the_time_that_closing_took() {
    let crew = Crew::with("");
    for (session, fixes, closes) in [("a", 1, true), ("b", 2, true), ("c", 1, false)] {
        let agent = crew.session(session);
        for fix in 0..fixes {
            agent.propose("pytest");
            agent.end(1, FAILURE);
            crew.wait(60);
            agent.run("cat tests/test_cart.py src/cart.py");
            agent.send(json!({ "type": "diagnosis", "cause": format!("The discount is applied once, in try {fix}."), "evidence": ["src/cart.py:2"] }));
            assert!(!agent.run(&format!("sed -i s/0.9/0.8{fix}/ src/cart.py")).decision.blocks());
        }
        if closes {
            agent.run("pytest");
        }
    }
    // (1 + 2) / 2 fixes, and (60 + 120) / 2 seconds.
    let expected = json!([{ "class": "assertion_failure", "opened": 3, "closed": 2, "mean_fixes": 1.5, "mean_seconds_to_close": 90.0 }]);
    assert_eq!(crew.json(&["report"])["incidents"], expected);
}

#[test]
fn a_methodology_is_flagged_once_five_outcomes_speak_against_it() {
    let crew = Crew::with(RULES);
    let flags: Value = (0..6)
        .map(|number| {
            crew.session("a").run(&format!("risky {number}"));
            row(&crew.json(&["report"])["methodologies"], "id", "shop")["flag"].clone()
        })
        .collect();
    assert_eq!(flags, json!([null, null, null, null, null, "ineffective"]));
}

#[test]
fn agents_text_stays_text_in_the_terminal_and_in_markdown() {
    let crew = Crew::with(RULES);
    let agent = crew.session("\u{1b}[2J<b>s</b>");
    agent.run("forbidden '\u{1b}]0;x\u{7}\u{202e}` | \\| <img src=x> [a](b)\n# Title'");
    agent.send(json!({ "type": "tool_call", "tool": "obey_this\r\n| x |", "input": {} }));
    let [text, markdown, briefing] =
        [&["report"][..], &["report", "--markdown"], &["report", "--briefing"]]
            .map(|args| crew.sandbox.run(args).out);
    for form in [&text, &markdown] {
        assert!(
            form.contains("<img src=x>") && !form.contains(['\u{1b}', '\u{7}', '\r', '\u{202e}']),
            "{form:?}"
        );
    }
    assert!(
        briefing.contains("shop/no (1)") && !briefing.contains("obey") && !briefing.contains("img"),
        "{briefing}"
    );

    use pulldown_cmark::{Event, Options, Parser, Tag};
    let parsed: Vec<_> = Parser::new_ext(&markdown, Options::all()).collect();
    let count =
        |is_wanted: fn(&Event) -> bool| parsed.iter().filter(|event| is_wanted(event)).count();
    assert_eq!(
        count(|event| matches!(
            event,
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. })
        )),
        0,
        "{markdown}"
    );
    assert_eq!(count(|event| matches!(event, Event::Start(Tag::Heading { .. }))), 1, "{markdown}");
    assert_eq!(
        count(
            |event| matches!(event, Event::Code(code) if code.starts_with("forbidden") && code.ends_with("Title'"))
        ),
        1,
        "{markdown}"
    );
}

#[test]
fn a_counter_that_differs_from_the_records_is_found() {
    let (crew, _) = two_weeks();
    assert_eq!(crew.json(&["audit", "verify"])["counts_agree"], true);
    let ledger = rusqlite::Connection::open(crew.sandbox.ledger()).unwrap();
    ledger.execute("UPDATE counters SET counts = replace(counts, 'deny', 'warn')", []).unwrap();
    assert_eq!(crew.sandbox.run(&["audit", "verify"]).status, Some(1));
}
