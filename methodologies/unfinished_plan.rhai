// Gives what belies a claim that the plan is complete. A stop that makes no such claim is free.
let plan = session.plan;
if plan == () || session.waiting || event.parent != "" { return }

let all = `(all|every|both)( of)?( the)?( \w+)? (phases?|tasks?|steps?|items?)( in the plan)?`;
let the_plan = `(the |this )?(whole |entire )?plan`;
let whole = the_plan + `|` + all + `|everything( in (the )?\S*plan\S*)?|the (task|work|implementation)|^\W*(implementation|status)`;
let done = `(is |are |has been |have been )?(now |all |fully |100% )*(complete|completed|done|finished|implemented|executed|checked off)\b`;
let claim = `(?i)(` + whole + `)(:|'s)? ` + done + `|\b(completed|finished|implemented|executed|wraps up)( implementing)? (` + the_plan + `|` + all
    + `)|^\W*all done\b|(计划|任务|所有阶段|全部)(已经?|均|全部)*完成`;
let hedge = `(?i)\b(not|no|once|when|until|after|if|before|except|but|so far|will|said|(in|of|for) phase|phase \d)\b|n't|\?|未|还没|之后|完成后|第.{1,3}阶段|阶段 ?\d`;
// What is quoted is not said, and a clause that is only added on hedges nothing.
let said = event.text.without(`"[^"\n]*"|“[^”\n]*”|\*\*`);
for joint in [". ", "; ", ", and ", "。"] { said.replace(joint, "\n") }
let says_so = said.lines().some(|part| part.matches(claim) && !part.matches(hedge));

if plan.closes && (plan.updated || says_so) {
    let unmet = plan.problems + plan.breaches + plan.owed.map(|command| "`" + command + "` has not passed since the last change");
    if plan.unaudited { unmet.push("nobody independent has passed it with `snaffle plan audit`") }
    unmet
} else if says_so && plan.begun && !plan.claims_complete {
    plan.breaches + plan.next.map(|item| "open: " + item)
}
