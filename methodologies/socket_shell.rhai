// Code that both opens a socket and starts a shell or hands over its standard streams.
if effect.program in ["python", "perl", "ruby", "node", "php", "lua"] {
    let code = effect.text + " " + effect.target;
    let calls = if effect.text == "" { code } else { effect.text.without(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'`) };
    return calls.matches(`(?i)socket|fsockopen|\.connect\(|createServer`)
        && calls.matches(`\b(dup2|spawn|exec\w*|system|popen|proc_open|call|Popen)\b`)
        && code.matches(`dup2|pty\.spawn|fileno\(\)|<&|>&|\.stdin\b|/bin/(ba|z|da)?sh\b|\.recv\(|\.gets\b`);
}

// A shell that takes its commands from its input, in a call that opens a raw connection.
let reads_commands = effect.program.like("{,ba,z,da,k,a}sh") && effect.operands.is_empty()
    || effect.program == "eval" || (effect.program.starts_with("$") && effect.args.is_empty());
reads_commands && event.effects.some(|other| {
    other.kind == "network" && (other.text.like("{tcp,udp}://*")
        || (other.program in ["nc", "ncat", "netcat", "socat", "telnet", "openssl"] && !other.run.has("-z")))
})
