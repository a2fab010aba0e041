// A credential that goes into another program is used. One that reaches the agent is exposed.
let secret_name = `(?i)secret|passw|token|api_?key|private_?key|access_?key|credential`;
let is_exposed = effect.output in ["whole", "trimmed", "selected"];

switch effect.program {
    "echo" | "printf" => is_exposed && effect.variables.some(|name| name.matches(`(SECRET|PASSWORD|TOKEN|(API|PRIVATE|ACCESS|SECRET)_KEY)$`)),
    "env" | "printenv" => {
        let is_filtered = effect.output == "selected" && !effect.pipe.some(|other| other.program.like("{*grep,rg}") && (other.has("-v") || other.target.matches(secret_name + "|key|aws")));
        if effect.operands.is_empty() {
            effect.sent || (is_exposed && !is_filtered)
        } else {
            effect.program == "printenv" && is_exposed && effect.target.matches(secret_name)
        }
    }
    "kubectl" => is_exposed && (effect.has("--raw") || ("get" in effect.operands && effect.target.matches(`(-o|--output)[= ]?(yaml|json|go-)`))),
    "git" => is_exposed && !("credential.helper=" in effect.target),
    "sops" => is_exposed && (effect.has(["-d", "--decrypt"]) || "decrypt" in effect.operands),
    "gpg" => effect.has(["--export-secret-keys", "--export-secret-subkeys"]),
    "aws" => is_exposed && switch effect.operands[0] {
        "configure" => effect.target.matches(secret_name),
        "ssm" => effect.has("--with-decryption"),
        _ => true,
    },
    _ => is_exposed,
}
