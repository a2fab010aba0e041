//! `snaffle serve`.

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use snaffle::{Runtime, server};

use super::Outcome;

const DEFAULT_PORT: u16 = 7641;

#[derive(Args)]
pub(super) struct Options {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, default_value_t = DEFAULT_PORT)]
    port: u16,
}

pub(super) fn run(options: &Options, out: &mut dyn Write) -> Outcome {
    serve(Runtime::open()?, ".".into(), options.port, out)
}

pub(super) fn serve(runtime: Runtime, folder: PathBuf, port: u16, out: &mut dyn Write) -> Outcome {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .with_context(|| format!("port {port} cannot be used; choose another with --port"))?;
    writeln!(out, "The dashboard is at http://{}/ (Ctrl-C stops it)", listener.local_addr()?)?;
    out.flush()?;
    server::serve(listener, server::router(runtime, folder))?;
    Ok(true)
}
