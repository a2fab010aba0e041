//! `snaffle mcp`.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, ensure};
use clap::Args;
use snaffle::mcp::{self, Proxy};
use snaffle::{Runtime, Session, server};

use super::{Outcome, Output, existing_path, serve};

const DEFAULT_PORT: u16 = 7642;

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle mcp --name files -- npx @modelcontextprotocol/server-filesystem .
  snaffle mcp --name shop --url https://shop.example/mcp")]
pub(super) struct Options {
    /// The command that starts a stdio server
    #[arg(last = true, required_unless_present = "url", conflicts_with = "url")]
    command: Vec<OsString>,
    /// The address of a streamable HTTP server
    #[arg(long)]
    url: Option<mcp::Uri>,
    /// With --url: the port on 127.0.0.1 to give to clients; 0 picks a free one [default: 7642]
    #[arg(long, conflicts_with = "command")]
    port: Option<u16>,
    /// The server's name. The policy knows a tool by its own name, and as mcp__NAME__TOOL
    #[arg(long, default_value = "server", value_parser = name)]
    name: String,
    /// The folder whose policy applies, and that relative paths start from
    #[arg(long, value_name = "FOLDER", default_value = ".", value_parser = existing_path)]
    project: PathBuf,
    /// The agent's role
    #[arg(long)]
    role: Option<String>,
    /// The session's id, to share its history with other proxies [default: a new one]
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: Option<String>,
}

fn name(text: &str) -> Result<String, &'static str> {
    let is_plain =
        text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) && !text.contains("__");
    let is_fine = is_plain && !text.is_empty() && !text.ends_with('_');
    if is_fine { Ok(text.to_owned()) } else { Err("use letters, digits and hyphens") }
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let new_id = || format!("mcp-{:016x}", RandomState::new().hash_one(()));
    let id = options.session.clone().unwrap_or_else(new_id);
    let mut session = Session::new(Runtime::open()?, id)
        .cwd(dunce::canonicalize(&options.project)?.to_string_lossy());
    if let Some(role) = &options.role {
        session = session.role(role);
    }
    let proxy = Proxy::new(session, &options.name);
    if let Some(url) = &options.url {
        let router = mcp::router(proxy, url.clone())?;
        let listener =
            serve::listen(Ipv4Addr::LOCALHOST.into(), options.port.unwrap_or(DEFAULT_PORT))?;
        let address = listener.local_addr()?;
        server::serve(listener, router, || {
            writeln!(out, "Point the client at http://{address}/mcp (Ctrl-C stops it)")?;
            out.flush()
        })?;
        return Ok(true);
    }
    let (program, arguments) = options.command.split_first().context("no command was given")?;
    let mut server = Command::new(program);
    server.args(arguments);
    let status =
        mcp::run(proxy, server).with_context(|| format!("{} cannot be run", program.display()))?;
    ensure!(status.success(), "the server ended with {status}");
    Ok(true)
}
