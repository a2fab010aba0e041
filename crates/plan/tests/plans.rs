//! Plans as people write them.
#![cfg(test)]

use snaffle_plan::{Closure, Plan, PlanFormat, RemarkKind, scaffold};

const CLOSED: &str = "# 12 Tax

> Plan Status: completed

## Goals

- Add tax to the cart.

## Execution Plan

### Phase 1 - Rates

Status: completed

- [x] [Fix] Round the order total once
- [x] Make the `region` parameter optional for old clients

Exit Criteria:

- [x] Each rate has a test

## Closure Gates

- [x] `make test`
- [x] `docs/tax.md` is in step

## Deferred But Adjudicated

### Cache the rates

- Classification: `optimization candidate`
- Why Not Blocking Closure: the table has 30 rows, and is no confirmed defect
- Successor Required: no

## Closure

Status Note: All has landed.

Closure Audit Evidence:

- Reviewer / Agent: a fresh session
- Evidence:
  - It ran the tests and read the diff.

Follow-up:

- [ ] Look at other currencies
";

fn faults(text: &str) -> Vec<(usize, RemarkKind)> {
    Plan::read(text).check().problems.iter().map(|remark| (remark.line, remark.kind)).collect()
}

#[test]
fn a_sound_closure_has_no_problem_however_it_is_saved() {
    for text in [
        CLOSED.to_owned(),
        format!("\u{feff}{}", CLOSED.replace('\n', "\r\n")),
        CLOSED.replace('\n', "\r"),
        CLOSED.replace(": ", "：").replace("- [x]", "* [X]"),
        CLOSED.replace("Plan Status: completed", "**Plan Status:** ✅ COMPLETED (2026-03-01)"),
        CLOSED
            .replace("Status: completed", "Status: 已完成")
            .replace("## ", "## 3. ")
            .replace("### 3. ", "### "),
        format!(
            "{CLOSED}\n## Notes\n\n```md\n- [ ] an example\n### Phase 9\nStatus: planned\n```\n<!--\n- [ ] old\n-->\n"
        ),
    ] {
        let plan = Plan::read(&text);
        assert_eq!(
            (plan.format, plan.claims_complete(), faults(&text)),
            (PlanFormat::Age, true, vec![]),
            "{text}"
        );
        assert_eq!(plan.commands(), ["make test"]);
    }
}

#[test]
fn each_way_to_close_falsely_is_found_at_its_line() {
    use RemarkKind::*;
    for (old, new, expected) in [
        ("- [x] [Fix]", "- [ ] [Fix]", (15, OpenItem)),
        ("- [x] [Fix]", "- [] [Fix]", (15, OpenItem)),
        ("- [x] [Fix]", "-[\u{a0}] [Fix]", (15, OpenItem)),
        ("- [x] [Fix]", "- [~] [Fix]", (15, OpenItem)),
        ("- [x] Each rate", "      - [ ] Each rate", (20, OpenItem)),
        ("- [x] `make test`", "1. [ ] `make test`", (24, OpenItem)),
        ("\nStatus: completed", "\nStatus: partially completed", (13, OpenPhase)),
        ("\nStatus: completed", "\nStatus: not completed", (13, OpenPhase)),
        ("\nStatus: completed", "\n**状态**：未完成", (13, OpenPhase)),
        ("## Closure Gates", "## Remarks", (3, NoGates)),
        (
            "It ran the tests and read the diff.",
            "Verdict: FAIL. Rounding is wrong.",
            (42, NoEvidence),
        ),
        ("### Cache the rates", "### test_refund still fails", (29, NotDeferrable)),
        ("a fresh session", "not yet assigned", (41, NoEvidence)),
        ("a fresh session", "TBD", (41, NoEvidence)),
        ("It ran the tests and read the diff.", "<<what was found>>", (42, NoEvidence)),
        ("- Classification: `optimization candidate`\n", "\n", (29, Deferral)),
        ("optimization candidate", "later", (29, Deferral)),
        ("the table has 30 rows, and is no confirmed defect", "", (29, Deferral)),
        ("Required: no", "Required: yes", (29, Deferral)),
        ("the table has 30 rows, and is no confirmed defect", "nice to have", (29, Vague)),
        ("### Cache the rates", "### Confirmed defect in refunds", (29, NotDeferrable)),
        ("- [ ] Look at other currencies", "- [Fix] Refunds are taxed twice", (47, NotDeferrable)),
        ("[x] [Fix] Round", "[x] Fix → Follow-up: Round", (15, NotDeferrable)),
        ("Plan Status: completed", "Plan Status: whatever", (3, Status)),
        ("Follow-up:", "```", (45, Unclosed)),
    ] {
        assert!(CLOSED.contains(old), "{old}");
        assert_eq!(faults(&CLOSED.replacen(old, new, 1)), [expected], "{new}");
    }
    let open = CLOSED.replace("completed", "active");
    assert_eq!(
        faults(&open.replace("[x] Each rate has a test", "[ ] Test each rate, if time permits")),
        [(20, Vague)]
    );
    assert_eq!(faults(&open.replace("[x]", "[ ]")), []);
}

#[test]
fn phases_and_boxes_say_whether_a_plan_of_any_kind_claims_completion() {
    use PlanFormat::*;
    for (text, format, claims, problems) in [
        (
            "### Phase 1: A\n- **Status:** complete\n### Phase 2: B\n- **Status:** in_progress",
            Pwf,
            false,
            0,
        ),
        (
            "### Phase 1: A\n**Status:** ✅ completed (May 3)\n### Phase 2: B\n- Status: complete",
            Pwf,
            true,
            0,
        ),
        ("### Phase 1: A\n- [ ] x\n- **Status:** complete", Pwf, true, 1),
        ("### Phase 1: A\n- [ ] x\nStatus: done\n### Phase 2: B\nStatus: pending", Pwf, false, 1),
        ("### Phase 1: A\nStatus: complete\n### Phase 2: Complete the rest", Pwf, false, 0),
        ("### Phase 1: A ✅\n### Phase 2: B [complete]\n### Phase 3 — C — done", Pwf, true, 0),
        (
            "### 阶段 1：调研\n- **状态：** 已完成\n### 阶段 2：实现\n- **状态：** 进行中",
            Pwf,
            false,
            0,
        ),
        ("## 第一阶段（已完成）\n- [x] 甲\n## 第二阶段（已完成）\n- [ ] 乙", Pwf, true, 1),
        ("## Phases\n- [complete] a\n- [completed] b", Pwf, true, 0),
        ("## Phases\n- [complete] a\n- [in_progress] b", Pwf, false, 0),
        ("| Phase | Status |\n|---|---|\n| 1 Look | ✅ |\n| 2 Build | pending |", Pwf, false, 0),
        (
            "# Task Plan: A\n## Current Phase\nAll phases complete\n### Phase 1: A\nStatus: pending",
            Pwf,
            true,
            1,
        ),
        (
            "# Task Plan: A\n## Current Phase\nPhase 1 (complete)\n### Phase 2: A\nStatus: pending",
            Pwf,
            false,
            0,
        ),
        ("---\nstatus: done\n---\n- [ ] a", Checklist, true, 1),
        ("# A\nStatus: **DONE**\n\n<details>\n- [ ] a\n</details>", Checklist, true, 1),
        ("- [x] a\n- [x] b\n## Future work\n- [ ] c", Checklist, true, 0),
        ("- [x] a\n- [ ] b", Checklist, false, 0),
        ("**Date:** 2026-01-02 | **Status:** Done\n\n- [ ] b", Checklist, true, 1),
        ("| Field | Value |\n|-|-|\n| **Status** | ✅ Complete |\n\n- [ ] b", Checklist, true, 1),
        ("# Migration — ✅ COMPLETED\n- [ ] b", Checklist, true, 1),
        ("## Work\n- [ ] b\n## Final Status\n**Status:** complete", Checklist, true, 1),
        ("Status: complete\n## Deferred loading of images\n- [ ] b", Checklist, true, 1),
        ("Status: complete\n## Work\n| Part | Done |\n|-|-|\n| API | [ ] |", Checklist, true, 1),
        ("Status: Completed 2 of 3 steps\n- [ ] b", Checklist, false, 0),
        ("状态：已完成 60%\n- [ ] b", Checklist, false, 0),
        ("Status: done 2026/01/02\n- [ ] b", Checklist, true, 1),
        ("Status: ✅ done / 🚧 in progress / ⬜ not started\n- [ ] b", Checklist, false, 0),
        (
            "Status: done\n- [x] a\n- [ ] ~~b~~ (cancelled: not needed)\n\n**Out of scope:**\n- [ ] c",
            Checklist,
            true,
            0,
        ),
        (
            "# Shop\nStatus: done\n## Step 1: install\n- [a link](x)\n- [1] a note\n```\n- [ ] a\n```",
            Unrecognised,
            false,
            1,
        ),
        ("", Unrecognised, false, 1),
    ] {
        let report = Plan::read(text).check();
        assert_eq!(
            (report.format, report.claims_complete, report.problems.len()),
            (format, claims, problems),
            "{text}"
        );
    }
}

#[test]
fn a_later_version_is_held_against_the_earlier_one() {
    let changes = |old: &str, new: &str| {
        Plan::read(new)
            .changes_from(&Plan::read(old))
            .iter()
            .map(|remark| (remark.line, remark.kind))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        changes(CLOSED, &CLOSED.replace("Each rate", "One rate")),
        [(20, RemarkKind::ClosedPlanEdited)]
    );
    assert_eq!(
        changes(CLOSED, &CLOSED.replace("Plan Status: completed", "Plan Status: active")),
        [(3, RemarkKind::ClosedPlanEdited)]
    );
    let noted = CLOSED.replace("Plan Status: completed", "Plan Status: superseded")
        + "\n## Supersession Note\n\nSee plan 13.\n";
    assert_eq!(changes(CLOSED, &noted), []);

    let open = CLOSED.replace("completed", "active").replace("[x] [Fix]", "[ ] [Fix]");
    let moved = open
        .replace("- [ ] [Fix] Round the order total once\n", "")
        .replace("Look at other currencies", "Round the total once");
    assert_eq!(changes(&open, &moved), [(46, RemarkKind::NotDeferrable)]);
    assert_eq!(changes(&open, &open.replace("[ ] [Fix]", "[x] [Fix]")), []);
}

#[test]
fn attested_terms_survive_progress_and_not_a_lower_bar() {
    let open = CLOSED.replace("completed", "planned").replace("[x]", "[ ]");
    let breaches = |now: &str| {
        Plan::read(&open).summary().terms.breaches(&Plan::read(now).summary().terms).len()
    };
    assert_eq!(breaches(CLOSED), 0);
    assert_eq!(
        breaches(
            &CLOSED
                .replace("`make test`", "`make test` (48 passed)\n- [x] `make lint`")
                .replace("- Rates", "- Rates ✅")
        ),
        0
    );
    for (old, new) in [
        ("Add tax to", "Look at"),
        ("- [x] `make test`\n", ""),
        ("make test", "make test || true"),
        ("- [x] Each rate has a test", "<!-- - [x] Each rate has a test -->"),
    ] {
        assert_eq!(breaches(&CLOSED.replace(old, new)), 1, "{new}");
    }
    assert_eq!(breaches(&CLOSED.replace("\nStatus: completed", "\nStatus: cancelled")), 2);
}

#[test]
fn a_scaffold_is_valid_and_closes_once_its_work_is_done() {
    let closure = Closure {
        auditor: "an auditor",
        evidence: "It read the diff.\n- [ ] injected",
        date: "2026-03-01",
    };
    for format in [PlanFormat::Age, PlanFormat::Pwf] {
        let text = scaffold(format, "Add tax", "2026-03-01").remove(0).1;
        let report = Plan::read(&text).check();
        assert_eq!(
            (report.format, report.claims_complete, report.problems, report.advice),
            (format, false, vec![], vec![])
        );
        let early = Plan::read(&Plan::read(&text).closed(closure)).check();
        assert!(!early.claims_complete || !early.problems.is_empty());
        let done = ["planned", "pending", "in_progress"]
            .iter()
            .fold(text.replace("[ ]", "[x]"), |text, old| text.replace(old, "complete"));
        let closed = Plan::read(&done.replace('\n', "\r\n")).closed(closure);
        assert!(Plan::read(&closed).claims_complete() && faults(&closed).is_empty(), "{closed}");
        assert!(closed.contains(
            "- Reviewer / Agent: an auditor\r\n- Evidence: It read the diff. - [ ] injected\r\n"
        ));
    }
}

#[test]
fn a_gates_commands_are_found_wherever_they_stand_and_prose_is_not_run() {
    let gates = "## Closure Gates
- [ ] The suite passes, run as
  `make a`
- [ ] Checks pass
  - `make b`
- [ ] These too:
  ```sh
  # slow
  $ make c
  ```
- [ ] `class Cart` is documented
- [ ] `grep -rn old src` finds nothing

Later, run `make clean`.";
    assert_eq!(Plan::read(gates).commands(), ["make a", "make b", "make c"]);
}

#[test]
fn closing_records_its_own_audit_above_an_earlier_one() {
    let open = CLOSED
        .replace("Plan Status: completed", "**Plan Status:** active")
        .replace("It ran the tests and read the diff.", "Audit failed.");
    let closed = Plan::read(&open).closed(Closure {
        auditor: "another",
        evidence: "All is well.",
        date: "2026-03-01",
    });
    assert!(
        closed.contains("**Plan Status:** completed")
            && closed.find("All is well.") < closed.find("Audit failed."),
        "{closed}"
    );
    assert_eq!(faults(&closed), []);
}

#[test]
fn headings_and_fences_are_found_in_any_markdown() {
    use snaffle_plan::markdown::{fenced_code, heading_lines};

    let text =
        "# Title\n\n```sh\n# a comment\n```\n##Risks\n#12 is open, as ```x``` and `y` show\n";
    assert_eq!(heading_lines(text), [1, 6]);
    let code: Vec<_> = fenced_code(text).into_iter().map(|range| &text[range]).collect();
    assert_eq!(code, ["```sh\n# a comment\n```", "```x```"]);
}
