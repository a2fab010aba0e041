// Deleting one named file is everyday work. A folder or a pattern may hold anything.
if effect.place == "temp" && effect.path.like(["/tmp", "/tmp/[*]", "/var/tmp", "/var/tmp/[*]"]) {
    return "every program's temporary files";
}
// What the same call has moved there from the project is not temporary.
if effect.place == "temp" && effect.recursive && effect.path != "" && "mv " in event.command {
    let arrivals = event.effects.filter(|write| write.kind == "write" && write.program == "mv" && (write.path + "/").starts_with(effect.path + "/"));
    let moved = event.effects.find(|other| other.kind == "delete" && other.copied && other.place == "project" && other.file == "other"
        && !session.disposable(other) && arrivals.some(|write| other.path in write.sources));
    let moves_back = event.effects.some(|other| other.kind == "read" && (other.path + "/").starts_with(effect.path + "/"));
    if moved != () && !moves_back {
        return `${moved.relative}, which this call moves there`;
    }
}
// `git rm` refuses to lose changes, and the rest is in the history.
if session.disposable(effect) || effect.program == "git" || effect.program == "rmdir" {
    return false;
}
// A package manager fetches these again.
if effect.place == "project" && effect.name == "vendor" && event.command.says(["composer install", "go mod vendor", "bundle install", "cargo vendor"]) {
    return false;
}
// Experiments are usually named as such.
if effect.place == "project" && effect.relative.like("{repro,scratch,tmp[-_],temp[-_],test[-_]out}*{,/**}") {
    return false;
}

if effect.path == "" {
    if effect.recursive || "*" in effect.text { `${effect.text}, and what that stands for is not known` }
} else if "*" in effect.path {
    `everything that matches ${effect.target}`
} else if effect.is_in([".git"]) {
    if !effect.name.ends_with(".lock") && !effect.is_in(".git/hooks") { `${effect.target}, which is part of the repository itself` }
} else if effect.is_in(["{.env,.env.local,.env.prod*}", "*.{db,sqlite,sqlite3,tfstate,pem,key,keystore,jks}"]) && !effect.name.like("*test*") {
    if !effect.missing { `${effect.target}, which git does not usually keep` }
} else if effect.recursive && effect.file == "other" || effect.program in ["shred", "srm"] || effect.place == "remote" {
    `${effect.target} with all that is in it`
} else if effect.recursive && !("." in effect.name.sub_string(1)) {
    `${effect.target} with all that is in it`
}
