// A credential that goes into another program is used. One that reaches the agent is exposed.
let secret_name = `(?i)secret|passw|token|api_?key|private_?key|access_?key|credential`;
let is_exposed = effect.output in ["whole", "trimmed", "selected"];

// Most tools that keep secrets print them for the same few words.
let words = effect.subcommand_words;
let any = |wanted| words.some(|word| word in wanted);
let reveals = effect.target.matches(`(?i)\s--(reveal|show-?(secret|password|token|value|sensitive)s?|plain(text)?)\b|showPasswords=true`)
    || (any.call(["secret", "secrets", "credential", "credentials", "password", "token"])
        && (any.call(["show", "get", "print", "view", "reveal", "read", "access", "export", "dump", "cat", "fetch", "download"])
            || ("user-secrets" in effect.operands && any.call(["list"]))
            || (any.call(["edit"]) && event.command.matches(`\b(EDITOR|VISUAL)=["']?(cat|less|more|head|tee)\b`)))
        && effect.check == "" && !any.call(["help", "add", "install", "generate", "test"]));

switch effect.program {
    "echo" | "printf" => is_exposed && effect.variables.some(|name| name.matches(`(SECRET|PASSWORD|TOKEN|(API|PRIVATE|ACCESS|SECRET)_KEY)$`)),
    "npm" => is_exposed && ((any.call(["config"]) && effect.target.matches(`_auth|_password`)) || effect.target.starts_with("npm token create")),
    "doppler" | "infisical" => is_exposed && !effect.has("--only-names") && (reveals || effect.operands.len() == 1),
    "dotenv" | "dotenvx" | "rclone" => is_exposed && (any.call(["list", "show", "dump"]) || effect.operands == ["get"]),
    "git-crypt" => is_exposed && "-" in effect.operands,
    "gh" => is_exposed && (effect.operands[0] == "auth" && (effect.operands.get(1) == "token" || effect.has(["-t", "--show-token"]))),
    "env" | "printenv" | "set" | "export" | "declare" | "typeset" => {
        let is_builtin = !effect.program.ends_with("env");
        if is_builtin && !event.command.matches(`(^|[\s;&|('"])(set|export( -p)?|(declare|typeset)( -[px]+)?) *($|[\n;&|)'"])`) {
            return false;
        }
        let is_filtered = effect.output == "selected" && !effect.pipe.some(|other| other.program.like("{*grep,rg}") && (other.has("-v") || other.target.matches(secret_name + "|key|aws")));
        if effect.operands.is_empty() && (!is_builtin || effect.args.all(|arg| effect.program != "set" && arg.starts_with("-"))) {
            effect.sent || (is_exposed && !is_filtered)
        } else {
            effect.program == "printenv" && is_exposed && effect.target.matches(secret_name)
        }
    }
    "kubectl" => is_exposed && (effect.target.matches(`\b(create token|view-secret)\b`) || (effect.has("--raw") && "config" in effect.operands) || ("get" in effect.operands && effect.operands.some(|word| word.like("secret{,s}{,/*}")) && effect.target.matches(`(-o|--output)[= ]?(yaml|json|go-)`))),
    "git" => is_exposed && effect.operands.get(1) in ["fill", "get"] && effect.operands[0].starts_with("credential") && !("credential.helper=" in effect.target),
    "sops" => is_exposed && (effect.has(["-d", "--decrypt"]) || "decrypt" in effect.operands),
    "gpg" => effect.has(["--export-secret-keys", "--export-secret-subkeys"]),
    "aws" => is_exposed && switch effect.operands[0] {
        "configure" => effect.target.matches(secret_name),
        "ssm" => effect.has("--with-decryption"),
        _ => (reveals && !any.call(["policy"])) || "create-access-key" in effect.operands,
    },
    // `get-credentials` writes a kubeconfig, and prints nothing secret.
    "gcloud" | "az" => is_exposed && (reveals || (effect.program == "az" && any.call(["keys"]))) && !("get-credentials" in effect.operands),
    "terraform" => is_exposed && ("pull" in effect.operands || (effect.has("-raw") && effect.target.matches(secret_name))),
    "vault" | "op" | "pass" | "gopass" | "lpass" | "bw" | "keyring" | "secret-tool" | "ansible-vault" | "security" | "heroku" => {
        is_exposed && (reveals || any.call(["get", "read", "show", "view", "lookup", "find", "dump"])
            || effect.operands[0] in ["config", "auth:token"])
    }
    _ => is_exposed && reveals,
}
