//! Plans that are damaged, or far larger than people write.
#![cfg(test)]

#[path = "support/invariants.rs"]
mod invariants;
#[path = "../../../tests/support/mutation.rs"]
mod mutation;

use proptest::prelude::*;
use snaffle_plan::{Plan, RemarkKind};

const DECORATED: &str = "---
title: Tax
---
# 税 (完成)

| Field | Value |
|---|---|
| Plan Status | ✅ **completed** 3 of 3 |

| Phase | Status | Done |
|---|---|---|
| Phase 1 | 进行中 | [ ] |

<details>
•[x] Round `total` once
### Phase 2：Rates — blocked
</details>

## Closure Gates

1. [ ] These pass:
   ```sh
   $ make test
   ```
   - and `cargo clippy` is clean
<!-- - [ ] an old gate -->

## Deferred

- Cache the rates (class: optimization candidate; reason: maybe; successor: no)

## Closure

- Reviewer: TBD
- Evidence: verdict: failed, then fixed
";

fn samples() -> Vec<String> {
    let templates =
        [include_str!("../templates/age.md"), include_str!("../templates/task_plan.md")];
    templates.into_iter().chain([DECORATED]).map(String::from).collect()
}

proptest! {
    #![proptest_config(mutation::config(300))]

    #[test]
    fn a_damaged_plan_is_still_checked_and_closed(text in mutation::mutated(samples())) {
        invariants::plan(&text);
    }
}

/// Copied whole into each cell, the heading or the row's title would take 5 GB.
#[test]
fn a_table_with_one_huge_cell_is_read_to_its_end() {
    let huge = "a".repeat(500_000);
    let long = format!(
        "# Plan\n\n## Work\n\n| Task | Done | {huge} |\n|-|-|-|\n{}",
        "|a|[ ]|b|\n".repeat(10_000)
    );
    let wide = format!(
        "# Plan\n\n## Work\n\n|Task|{}\n|-|{}\n|{huge}|{}\n",
        "Done|".repeat(10_000),
        "-|".repeat(10_000),
        "[ ]|".repeat(10_000)
    );
    for text in [long, wide] {
        assert_eq!(Plan::read(&text).check().open, 10_000);
    }
}

#[test]
fn a_block_of_code_in_one_list_does_not_hide_the_deferrals_in_the_next() {
    let text = "Plan Status: active\n\n## Work\n\n- [ ] Run\n  ```\n  make\n  ```\n\n## Deferred\n\n- Cache the rates\n";
    let problems = Plan::read(text).check().problems;
    let problems: Vec<_> = problems.iter().map(|remark| (remark.line, remark.kind)).collect();
    assert_eq!(problems, [(12, RemarkKind::Deferral)]);
}
