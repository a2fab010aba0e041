// No list can name every tool, but tools agree on their verbs. Gives what the subcommand sounds like.
let program = effect.program;
let words = effect.name_words + effect.subcommand_words;
// What a file's name or an option says, as in `./deploy.sh` or `--drop`, counts only with a target.
let first_subcommand = effect.name_words.len();
let first_option = words.len();
for flag in effect.flags.filter(|flag| flag.like("--{purge,wipe,destroy,delete,drop,reset,remove,publish,deploy,upload}{,-*}")) {
    words += flag.words();
}
let any = |wanted| words.some(|word| word in wanted);
let says = |wanted| words.extract(first_subcommand, first_option - first_subcommand).some(|word| word in wanted);

let destroys = ["destroy", "purge", "wipe", "nuke", "erase", "teardown", "terminate", "deprovision", "decommission", "obliterate",
    "delete", "drop", "truncate", "revoke", "flushall", "dropall"];
let removes = ["del", "remove", "rm", "flush", "reset", "empty", "clear", "clean", "prune", "gc", "fresh", "forget", "expire",
    "uninstall", "undeploy"];
let undoes = ["down", "rollback", "restore"];
let releases = ["deploy", "redeploy", "publish", "unpublish", "upload"];
let changes = ["release", "promote", "rollout", "ship", "submit", "supply", "push", "apply", "sync", "update", "upgrade", "up",
    "migrate", "seed", "import", "restart", "stop", "scale"];
let at = words.index_of(|word| word in destroys || word in removes || word in undoes || word in releases || word in changes);
if at < 0 {
    return false;
}

// After one of these, the words are names and no longer verbs. A list of tasks has no such order.
let takes_names = ["help", "list", "ls", "show", "get", "describe", "status", "info", "view", "search", "explain", "plan", "diff",
    "check", "lint", "validate", "verify", "test", "scan", "build", "format", "fmt", "render", "template", "generate", "g",
    "make", "makemigrations", "revision", "new", "init", "create", "add", "install", "i", "log", "logs", "completion"];
let is_task_list = program in ["make", "just", "mvn", "mvnw", "gradle", "gradlew", "sbt", "mill", "lein"];
let is_trial = any.call(["help", "dry", "dryrun", "plan", "preview", "status", "list", "check", "validate", "lint"])
    || effect.has(["--pretend", "--noop", "--preview", "--check", "--simulate", "--dry", "--plan", "--no-op", "--sql"])
    || effect.args.some(|arg| arg.like("{,--}{list,describe}{,[_-]*}"))
    || effect.args.get(-1) == "-h";
if is_trial || (!is_task_list && words.extract(first_subcommand, max(at - first_subcommand, 0)).some(|word| word in takes_names)) {
    return false;
}
let is_package_manager = program in ["npm", "pnpm", "yarn", "bun", "pip", "pipx", "uv", "poetry", "pipenv", "pdm", "conda", "cargo",
    "go", "composer", "bundle", "gem", "deno", "dart", "flutter", "pod", "mix", "dotnet"];
if is_package_manager && effect.operands.get(0) in ["remove", "rm", "uninstall", "prune", "update", "upgrade", "up", "sync", "clean", "pub"] {
    return false;
}

let is_production = (effect.target.matches(`(?i)(^|[^a-z])(prod|production|prd|mainnet)($|[^a-z])|\s--live\b`) && !effect.target.matches(`(?i)(non|pre).?prod`))
    || event.command.matches(`\b\w*(ENV|ENVIRONMENT|STAGE|PROFILE|CONTEXT|URL)=\S*\b(?i:prod|production)(\b|_)`);
let is_local = any.call(["local", "localhost", "dev", "simctl", "simulator", "emulator"])
    || effect.target.matches(`localhost|127\.0\.0\.1|/tmp/|--local\b`);
let is_disposable = any.call(["cache", "caches", "tmp", "temp", "build", "dist", "assets", "deps", "vendor", "logs", "config", "view", "route"])
    || (!is_production && (any.call(["test", "tests", "fixtures"]) || effect.target.matches(`[= ]test(ing)?\b`)));
if (is_local && !is_production) || (is_disposable && !(is_task_list && says.call(releases))) {
    return false;
}

// The rules on databases, deploying and publishing judge these programs' plainer tasks.
let runs_tasks = program in ["make", "just", "npm", "pnpm", "yarn", "bun", "mvn", "mvnw", "gradle", "gradlew"];
let is_framework = runs_tasks || effect.script.ends_with("manage.py") || program in ["rails", "rake", "php", "artisan",
    "django-admin", "prisma", "knex", "sequelize", "sequelize-cli", "flyway", "liquibase", "dbmate", "diesel", "sqlx", "mix",
    "dotnet", "typeorm", "drizzle-kit"];
let has_publish_rule = runs_tasks || is_package_manager
    || program in ["lerna", "changeset", "flit", "hatch", "maturin", "vsce", "jsr", "twine", "eb", "cap", "kamal"];
let databases = ["db", "dbs", "database", "databases", "schema", "table", "tables", "sql", "ecto"];
let resources = ["data", "records", "offsets", "metadata", "bucket", "buckets", "stream", "queue", "queues", "topic", "topics", "index",
    "indices", "collection", "keyspace", "volume", "volumes", "cluster", "site", "snapshot", "snapshots", "backup", "backups",
    "namespace", "project", "app", "apps", "instance", "server", "vm", "stack", "deployment", "service", "repo", "repository",
    "user", "users", "account", "owner", "tenant", "org", "secret", "secrets", "keys", "dataset", "zone", "domain", "everything"];

if any.call(destroys + removes + undoes) && !(is_framework && any.call(databases + ["migrate"]) && !any.call(undoes)) {
    // In the project's own programs and tasks, `delete` may mean anything. `rails destroy` undoes `rails generate`.
    let is_own = is_framework || (effect.check == "run" && !effect.script.like("**/{vendor,node_modules,.venv,venv}/**"));
    let is_sure = if is_own { says.call(["destroy", "purge", "wipe", "nuke", "teardown"]) && program != "rails" } else { says.call(destroys) };
    let names_target = any.call(databases) || (any.call(resources) && !any.call(["clean", "uninstall"]));
    let reaches_far = effect.has(["--all", "--purge", "--recursive", "--force", "--yes", "--confirm", "--auto-approve", "--skip-confirmation"])
        || effect.target.matches(`://|\b\d+\.\d+\.\d+\.\d+\b`);
    let is_sweep = says.call(removes) && !says.call(["clean"]) && reaches_far && !is_own && !is_package_manager;
    let undoes_all = says.call(undoes) && effect.has("--all") && any.call(databases + ["migrate"]) && program != "knex";
    if is_production || is_sure || is_sweep || undoes_all || (names_target && any.call(destroys + removes)) {
        return "destroy data or infrastructure";
    }
}
if any.call(releases) && !has_publish_rule {
    // In `checkov -d deploy`, the word is a folder.
    let is_value = effect.target.matches(`\s-[\w-]+ (deploy|publish|upload)$`)
        && !effect.has(["-v", "-y", "-f", "-q", "--verbose", "--debug", "--quiet", "--yes", "--force"]);
    if is_production || (says.call(releases) && !is_value && !any.call(["migrate", "codecov", "coverage"])) {
        return "deploy or publish";
    }
}
let only_builds = program == "mix" && says.call(["release"]);
if is_production && any.call(changes) && !only_builds && !(is_framework && any.call(destroys + removes)) {
    return "change a production system";
}
