//! The client's side of MCP, over stdio and over HTTP.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command};

use serde_json::{Value, json};

pub(crate) fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id.into(), "method": method, "params": params })
}

pub(crate) fn call(id: impl Into<Value>, tool: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({ "name": tool, "arguments": arguments }))
}

/// A running process, which is killed when this is dropped.
pub(crate) struct Running {
    pub(crate) process: Child,
    output: BufReader<ChildStdout>,
}

impl Running {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut process = command.spawn().unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()), process }
    }

    pub(crate) fn send(&mut self, message: impl std::fmt::Display) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub(crate) fn line(&mut self) -> String {
        let mut line = String::new();
        assert!(self.output.read_line(&mut line).unwrap() > 0, "the process has ended");
        line.trim_end().to_owned()
    }

    /// The result of `request`. Other messages before it are passed over.
    pub(crate) fn ask(&mut self, request: &Value) -> Value {
        self.send(request);
        let mut messages = std::iter::repeat_with(|| self.line().parse::<Value>().unwrap());
        messages
            .find(|message| message["id"] == request["id"] && message["method"].is_null())
            .unwrap()["result"]
            .take()
    }

    /// The address that `snaffle mcp --url` prints.
    pub(crate) fn address(&mut self) -> String {
        self.line().split('/').nth(2).unwrap().to_owned()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Sends `message`, and gives the answer's head and body.
pub(crate) fn post(address: &str, headers: &str, message: &Value) -> (String, String) {
    let (mut stream, body, mut answer) =
        (TcpStream::connect(address).unwrap(), message.to_string(), String::new());
    // HTTP/1.0 has no chunks to take apart.
    write!(
        stream,
        "POST /mcp HTTP/1.0\r\nHost: {address}\r\nAccept: application/json, text/event-stream\r\n\
         Content-Type: application/json\r\n{headers}Content-Length: {}\r\n\r\n{body}",
        body.len()
    )
    .unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer.split_once("\r\n\r\n").map(|(head, body)| (head.to_owned(), body.to_owned())).unwrap()
}
