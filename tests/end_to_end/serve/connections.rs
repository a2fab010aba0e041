//! Connections that stall, and stopping the server.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::{AUTH, Server, answer, api, call};
use crate::sandbox::Sandbox;

impl Server {
    #[cfg(unix)]
    fn terminate(&self) {
        assert!(
            std::process::Command::new("sh")
                .args(["-c", &format!("kill {}", self.process.id())])
                .status()
                .unwrap()
                .success()
        );
    }

    /// Connections that send nothing, half of a request's headers, or half of its body.
    fn stall(&self, count: usize) -> Vec<TcpStream> {
        let half_body = format!("POST /v1/events HTTP/1.1\r\n{AUTH}Content-Length: 9\r\n\r\n{{");
        let starts =
            ["", "GET /healthz HTTP/1.1\r\nHo", &half_body].into_iter().cycle().take(count);
        let connect = |start: &str| {
            let mut stream = TcpStream::connect(&self.address).unwrap();
            let _ = stream.write_all(start.as_bytes());
            stream
        };
        starts.map(connect).collect()
    }
}

#[cfg(unix)]
#[test]
fn a_request_that_has_begun_is_answered_after_sigterm() {
    let sandbox = Sandbox::new();
    let (mut server, body) = (api(&sandbox), call("rm -rf /").to_string());
    let mut stream = TcpStream::connect(&server.address).unwrap();
    write!(stream, "POST /v1/events HTTP/1.1\r\nHost: localhost\r\n{AUTH}Expect: 100-continue\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
    stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    server.terminate();
    stream.write_all(body.as_bytes()).unwrap();
    assert!(answer(stream).1.contains("catastrophic-delete"));
    assert!(server.process.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn stalled_connections_keep_out_no_event_and_do_not_hold_off_sigterm() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("sh");
    command.args([
        "-c",
        "ulimit -n 128; exec \"$0\" serve --port 0",
        env!("CARGO_BIN_EXE_snaffle"),
    ]);
    let mut server = Server::start(command.env("SNAFFLE_TOKEN", "sesame"));
    let _stalled = server.stall(180);
    assert_eq!(server.post("/v1/events", AUTH, &call("touch a")).1["decision"], "allow");

    // This one never falls silent, so only the limit on stopping ends it.
    let mut dripping = TcpStream::connect(&server.address).unwrap();
    write!(
        dripping,
        "POST /v1/events HTTP/1.1\r\n{AUTH}Expect: 100-continue\r\nContent-Length: 999999\r\n\r\n"
    )
    .unwrap();
    dripping.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    server.terminate();
    while dripping.write_all(b" ").is_ok() {
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    assert!(server.process.wait().unwrap().success());
}

#[test]
fn a_silent_connection_is_closed_and_one_that_waits_for_a_person_is_not() {
    let sandbox = Sandbox::new();
    let server = api(&sandbox);
    let asked = server.post("/v1/events", AUTH, &call("sudo ls")).1;
    let path = format!("/v1/approvals/{}", asked["request"].as_str().unwrap());
    let mut waiting = TcpStream::connect(&server.address).unwrap();
    write!(waiting, "GET {path}?wait=300 HTTP/1.1\r\nConnection: close\r\n{AUTH}\r\n").unwrap();
    let mut streams = server.stall(4);
    write!(streams[3], "GET /healthz HTTP/1.1\r\n\r\n").unwrap();
    let answers = streams.into_iter().map(|stream| std::io::read_to_string(stream).unwrap());
    let statuses: Vec<_> =
        answers.map(|answer| answer.get(9..12).unwrap_or_default().to_owned()).collect();
    assert_eq!(statuses[2..], ["408", "200"]);
    server.post(&path, AUTH, &serde_json::json!({ "approved": true, "by": "lead" }));
    assert!(answer(waiting).1.contains("granted"));
}
