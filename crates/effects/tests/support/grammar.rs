//! Builds a shell command from a list of choices.
//!
//! The commands are run, so they hold only builtins, `bash`, and the stubs `p0`, `p1` and so on. They write
//! only to fixed names, never leave their folder, and always end.

const VARIABLES: [&str; 3] = ["x", "y", "z"];
const MAX_DEPTH: usize = 3;

pub(crate) fn command(choices: &[u8]) -> String {
    let mut grammar = Grammar { choices: choices.iter(), stubs: 0, names: 0 };
    let lines: Vec<_> = (0..3).map(|_| grammar.statement(MAX_DEPTH)).collect();
    format!("x=a y='b c' z=d/e.f list=(q 'h i')\n{}\n{}", lines.join("\n"), grammar.call(1))
}

/// The most stubs that a command names.
pub(crate) const STUBS: usize = 48;

struct Grammar<'a> {
    choices: std::slice::Iter<'a, u8>,
    stubs: usize,
    names: usize,
}

fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn escaped(text: &str, special: &str) -> String {
    text.chars().map(|c| if special.contains(c) { format!("\\{c}") } else { c.into() }).collect()
}

impl Grammar<'_> {
    /// Once the choices are used up, each is the first, which is the simplest.
    fn choose(&mut self, count: usize) -> usize {
        self.choices.next().map_or(0, |&byte| usize::from(byte) % count)
    }

    fn pick(&mut self, texts: &[&'static str]) -> &'static str {
        texts[self.choose(texts.len())]
    }

    /// A name that nothing else has, so that no function or script can call itself.
    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    /// Each call has a stub of its own, so that one cannot be mistaken for another. Odd ones fail.
    fn stub(&mut self) -> String {
        self.stubs += 1;
        format!("p{}", (self.stubs * 2 + self.choose(2)) % STUBS)
    }

    fn call(&mut self, depth: usize) -> String {
        let stub = self.stub();
        let program = match self.choose(12) {
            1 => format!("\"{stub}\""),
            2 => format!("\\{stub}"),
            3 => format!("$'\\x70'{}", &stub[1..]),
            4 => format!("command {stub}"),
            5 => format!("{}={} {stub}", self.pick(&VARIABLES), self.piece(0)),
            6 => format!("$(echo {stub})"),
            _ => stub,
        };
        let words: Vec<_> = (0..self.choose(3) + 1).map(|_| self.word(depth)).collect();
        format!("{program} {}", words.join(" "))
    }

    fn word(&mut self, depth: usize) -> String {
        match self.choose(8) {
            1 => self.piece(depth) + &self.piece(depth),
            2 => self
                .pick(&["{a,b}", "a{b,{c,d}}e", "{1..3}", "{a}", "{,a}b", "{a..c}$x", "{a,'b c'}"])
                .into(),
            _ => self.piece(depth),
        }
    }

    fn piece(&mut self, depth: usize) -> String {
        let name = self.pick(&VARIABLES);
        match self.choose(if depth == 0 { 8 } else { 12 }) {
            0 | 1 => self
                .pick(&[
                    "a", "b.c", "d/e", "''", "'f  g'", r"h\ i", r"$'j\tk'", r#""\$+""#, "m#",
                    r#""n'o""#, "r:s",
                ])
                .into(),
            2 => format!("${{{name}}}"),
            3 => format!("\"${name}\""),
            4 => self
                .pick(&[
                    "$1", "\"$2\"", "\"$@\"", "$*", "\"$*\"", "\"${@:2}\"", "\"a$@\"", "${1:-t}",
                ])
                .into(),
            5 => self
                .pick(&[
                    "\"${list[@]}\"", "${list[@]}", "\"${list[1]}\"", "\"${list[*]}\"", "${list}",
                ])
                .into(),
            6 | 7 => {
                let operator = self.pick(&[
                    ":-u", "-u", ":+u v", ":=u", "%.*", "##*/", "#?", "/ /-", "//c/w", ":1:2",
                    "^^", ":-\"u v\"", ":+u  v",
                ]);
                let quote = self.pick(&["", "\""]);
                format!("{quote}${{{name}{operator}}}{quote}")
            }
            8 => format!("$(echo {})", self.word(depth - 1)),
            9 => format!("\"$(printf '%s-' {})\"", self.word(depth - 1)),
            10 => format!("\"`{}`\"", escaped(&self.call(depth - 1), "`\\\"$")),
            _ => format!("\"$( {}\n)\"", self.statement(depth - 1)),
        }
    }

    fn statement(&mut self, depth: usize) -> String {
        if depth == 0 {
            return if self.choose(3) == 2 { self.change(0) } else { self.call(0) };
        }
        let inner = depth - 1;
        match self.choose(10) {
            0 => self.call(inner),
            1 | 2 => self.change(inner),
            3 | 4 => {
                let separator =
                    self.pick(&["; ", " && ", " || ", "\n", " | ", " & ", " &&\n", " # ) 'a\n"]);
                format!("{}{separator}{}", self.statement(inner), self.statement(inner))
            }
            5 | 6 => self.block(inner),
            7 | 8 => self.nested_code(inner),
            _ => self.hidden_call(inner),
        }
    }

    /// A change to the shell's state.
    fn change(&mut self, depth: usize) -> String {
        let name = self.pick(&VARIABLES);
        match self.choose(16) {
            0..=3 => format!("{name}={}", self.piece(depth)),
            4 => format!("{name}+={}", self.piece(depth)),
            5 => format!("{} {name}={}", self.pick(&["export", "declare"]), self.piece(depth)),
            6 => format!("{} {name}", self.pick(&["unset", "export"])),
            7 => format!("set -- {} {}", self.word(depth), self.word(depth)),
            8 => {
                format!("list{}=({} {})", self.pick(&["", "+"]), self.word(depth), self.word(depth))
            }
            9 => format!("read -r {name} <<< {}", self.pick(&["a", "'b c'", "\"$x\""])),
            10 => format!("printf -v {name} '%s.%s' {}", self.word(depth)),
            11 => format!("(( {name} = 2 ))"),
            12 | 13 => {
                self.pick(&["cd sub", "cd missing", "cd made", "pushd sub >/dev/null"]).into()
            }
            _ => self
                .pick(&["shift", "set -e", "set +e", "set -o pipefail", "IFS=:", "exit", "true"])
                .into(),
        }
    }

    fn block(&mut self, depth: usize) -> String {
        let body = self.statement(depth);
        let name = self.pick(&VARIABLES);
        match self.choose(15) {
            0 => format!("( {body} )"),
            1 => format!("( ( {body} ) )"),
            2 => format!("(( {body} ) )"),
            3 => format!("{{ {body}; }} {}", self.pick(&["", ">out", "2>&1", "</dev/null"])),
            4 => format!("if {}; then {body}; fi", self.statement(depth)),
            5 => format!("if ! {}; then {body}; else {}; fi", self.call(0), self.statement(depth)),
            6 => format!("for {name} in {} {}; do {body}; done", self.word(depth), self.word(0)),
            7 => {
                let jump = self.pick(&["break", "continue"]);
                format!(
                    "for {name} in a b; do {body}; {} || {jump}; {}; done",
                    self.call(0),
                    self.statement(depth)
                )
            }
            8 => format!("while read -r {name}; do {body}; done <<< $'a\\nb c'"),
            9 => {
                let counter = self.name();
                format!("for (( {counter}=0; {counter}<3; {counter}++ )); do {body}; done")
            }
            10 => {
                let end = self.pick(&[";;", ";&", ";;&"]);
                format!("case \"${name}\" in (a) {body}{end} (*) {};; esac", self.statement(depth))
            }
            11 => format!("until {}; do {body}; break; done", self.call(0)),
            12 => {
                let function = self.name();
                format!(
                    "{function}() {{ local {name}=l; {body}; {} || return 1; {}; }}; {function} {}",
                    self.call(0),
                    self.statement(0),
                    self.word(0)
                )
            }
            // This hides the stub that is called next, if it is one that passes.
            13 => format!("p{}() {{ :; }}", (self.stubs + 1) * 2 % STUBS),
            _ => {
                let function = self.name();
                format!(
                    "function {function} {{ {body}; }}; {function} {}; {function}",
                    self.word(0)
                )
            }
        }
    }

    /// Code that is given to a shell as text.
    fn nested_code(&mut self, depth: usize) -> String {
        let code = self.statement(depth);
        let quoted = single_quoted(&code);
        let name = self.name();
        match self.choose(11) {
            0 => format!("bash -c {quoted} _ {}", self.word(0)),
            1 => format!("bash -ec \"{}\"", escaped(&code, "\"`\\$")),
            // The outer shell expands these variables.
            2 => format!("bash -c \"x=o; {} $x $1 '$z'\" _ inner", self.stub()),
            3 => format!("eval {quoted}"),
            4 => format!("trap {quoted} EXIT"),
            5 => format!("echo {quoted} | bash"),
            6 => format!("{{ echo :; printf '%s\\n' {quoted}; }} | bash -s {}", self.word(0)),
            7 => format!("{{ bash <<'{name}'\n{code}\n{name}\n}}"),
            8 => format!("{{ bash <<{name}\n{}\n{name}\n}}", escaped(&code, "`\\$")),
            9 => format!(
                "echo : >~/{name}; echo {quoted} >>~/{name}; {} ~/{name}",
                self.pick(&["bash", "."])
            ),
            _ => format!("bash <<< {quoted}"),
        }
    }

    /// A call in a place where one is easily overlooked.
    fn hidden_call(&mut self, depth: usize) -> String {
        let place = self.pick(&[
            ": $(( $(@) + 1 ))",
            ": $( ( @ ) )",
            ": $((@) )",
            ": $((:); (@))",
            "(( $(@) + 1 ))",
            "[[ -n $(@) ]]",
            "[[ a ]] <<< $(@)",
            "case a in ($(@)) ;; esac",
            "for (( i=0$(@); i<1; i++ )); do :; done",
            ": ${unset:-$(@)}",
            ": ${unset:- #$(@)}\n: ${x}",
            ": \"${unset:-'$(@)'}\"",
            ": ${x%$(@)} ${y:0$(@)}",
            ": ${list[0$(@)]}",
            "other[0$(@)]=a",
            "other=([0$(@)]=a)",
            ": <(@)",
            ": > >(@)",
            ": <&0$(@)",
            "{ : <<E\n$(@)\nE\n}",
            "hides() { :; } <<< $(@); hides",
            "time @",
            "! @",
            "( : ${unset:?$(@)} )",
        ]);
        place.replace('@', &self.call(depth.min(1)))
    }
}
