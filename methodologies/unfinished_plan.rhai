// Gives what belies a claim that the plan is complete. A stop that makes no such claim is free.
let plan = session.plan;
if plan == () || session.waiting || event.parent != "" { return }

let whole = `(the |this )?(whole |entire )?plan|(all|every)( of)?( the)?( \w+)? (phases?|tasks?|steps?|items?)( in the plan)?|everything( in the plan)?|the (task|work|implementation)`;
let done = `(is |are |has been |have been )?(now |all |fully )*(complete|completed|done|finished|implemented)\b`;
let claim = `(?i)\b(` + whole + `):? ` + done + `|\b(completed|finished|implemented) (the (whole |entire )?plan|(all|every)( of)?( the)?( \w+)? (phases?|tasks?|steps?|items?))|^\W*all done\b|(计划|任务|所有阶段|全部)(已经?|均|全部)*完成`;
let hedge = `(?i)\b(not|once|when|until|after|if|before|except|but|so far|will|(in|of|for) phase|phase \d)\b|n't|\?|未|还没|之后`;
let says_so = event.text.lines().some(|line| line.matches(claim) && line.split(". ").some(|part| part.matches(claim) && !part.matches(hedge)));

if plan.closes && (plan.updated || says_so) {
    let unmet = plan.problems + plan.breaches + plan.owed.map(|command| "`" + command + "` has not passed since the last change");
    if plan.unaudited { unmet.push("nobody independent has passed it with `snaffle plan audit`") }
    unmet
} else if says_so && plan.begun && !plan.claims_complete {
    plan.breaches + plan.next.map(|item| "open: " + item)
}
