// These tools put their verb among the first operands, and agree on which verbs destroy.
let program = effect.program;
let words = effect.operands;
let verb = |position, patterns| words.len() > position && words[position].like(patterns);

if program in ["kubectl", "oc"] {
    return verb.call(0, ["delete", "drain", "cordon"])
        || (verb.call(0, "scale") && effect.target.matches(`--replicas[= ]0\b`))
        || (verb.call(0, ["replace", "apply"]) && effect.has(["--force", "--prune"]));
}
if program == "helm" && verb.call(0, ["un", "del"]) {
    return true;
}
if program == "ansible" {
    return effect.target.matches(`\bstate=(absent|stopped)\b|-m (\S+\.)?reboot\b`);
}
if program in ["hdfs", "hadoop"] {
    return effect.args.some(|arg| arg in ["-rmr", "-format", "-expunge"]) || ("-rm" in effect.args && effect.has(["-R", "-skipTrash"]))
        || ("-rm" in effect.args && "-r" in effect.args && !("/tmp/" in effect.target));
}
if program in ["terraform", "tofu", "terragrunt"] {
    return "destroy" in words || "force-unlock" in words || ("apply" in words && effect.has("-destroy"))
        || (verb.call(0, ["state", "workspace"]) && verb.call(1, ["rm", "push", "delete"]));
}
if program == "aws" {
    if "help" in words {
        return false;
    }
    return verb.call(1, ["rm", "rb", "{delete,terminate,deregister,purge,batch-delete}{,-*}", "schedule-key-deletion", "stop-*instance*"])
        || (verb.call(1, "sync") && effect.has("--delete"));
}
if program in ["gh", "glab"] {
    return (verb.call(0, ["repo", "release", "secret", "issue", "project"]) && verb.call(1, ["delete", "archive"]))
        || (verb.call(0, "api") && effect.target.matches(`(?i)(-X ?|--method[= ])delete`) && !("/comments/" in effect.target))
        || (verb.call(0, "api") && "force=true" in effect.args)
        || (verb.call(0, ["repo", "pr"]) && verb.call(1, ["edit", "sync", "merge"]) && effect.has(["--visibility", "--force", "--admin"]));
}
if program == "mc" && verb.call(0, "mirror") {
    return effect.has("--remove");
}
if program in ["rclone", "gsutil"] && (verb.call(0, "sync") || (verb.call(0, "rsync") && effect.has("-d"))) {
    return !effect.has("-n");
}

let reach = if program in ["gcloud", "az", "doctl", "supabase", "wrangler"] { 5 } else { 3 };
let leading = words.extract(0, reach);
let only_looks = leading.some(|word| word in ["help", "list", "describe", "show", "get", "config", "plugin", "repo", "preview"]);
!only_looks && leading.some(|word| word.like("{,*:}{delete,delete-*,*-delete,destroy,uninstall,purge,remove,rm,rb,reset,del,nuke,drop}") || (program == "vault" && word in ["disable", "revoke", "seal"])
    || (program in ["gcloud", "az"] && word in ["stop", "deallocate"]) || (program == "pulumi" && word in ["down", "dn"]))
