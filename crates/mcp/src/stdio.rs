//! The proxy in front of a server that speaks on its standard input and output.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use snaffle_server::on_stop_signal;

use super::{Channel, Proxy};

const POLL: Duration = Duration::from_millis(5);

/// Starts `server`, and relays between it and this process's standard input and output until it ends.
pub fn run(proxy: Proxy, mut server: Command) -> io::Result<ExitStatus> {
    server.stdin(Stdio::piped()).stdout(Stdio::piped());
    let (stop, stopped) = mpsc::channel();
    // A server may outlive its input, and the client can signal only this process.
    on_stop_signal(move || stop.send(()).unwrap_or_default())?;
    let mut server = snaffle_runtime::process::spawn_group(server)?;
    let (mut input, output) =
        server.stdin().take().zip(server.stdout().take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let channel = Channel { id: String::new(), session: proxy.session.clone() };
    let shared = Arc::new((proxy, channel));
    thread::spawn({
        let shared = shared.clone();
        move || {
            for_each_line(io::stdin().lock(), |line| {
                let (proxy, channel) = &*shared;
                let routed = proxy.route(channel, line);
                if let Some(reply) = &routed.to_client {
                    send(&mut io::stdout().lock(), reply)?;
                }
                routed.to_server.iter().try_for_each(|message| send(&mut input, message))
            })
        }
    });
    let replies = thread::spawn(move || {
        for_each_line(BufReader::new(output), |line| {
            let (proxy, channel) = &*shared;
            let changed = proxy.filter(channel, line);
            send(&mut io::stdout().lock(), changed.as_deref().unwrap_or(line))
        })
    });
    loop {
        if stopped.recv_timeout(POLL).is_ok() {
            server.kill()?;
            return Ok(ExitStatus::default());
        }
        if replies.is_finished()
            && let Some(status) = server.try_wait()?
        {
            return Ok(status);
        }
    }
}

fn for_each_line(
    reader: impl BufRead,
    mut visit: impl FnMut(&str) -> io::Result<()>,
) -> io::Result<()> {
    for line in reader.split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        if !line.trim().is_empty() {
            visit(line.trim_end())?;
        }
    }
    Ok(())
}

fn send(to: &mut impl Write, message: &str) -> io::Result<()> {
    to.write_all(format!("{message}\n").as_bytes())?;
    to.flush()
}
