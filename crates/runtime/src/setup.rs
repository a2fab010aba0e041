//! `runtime.yaml`: where this user's Snaffle records, and whom it talks to. No project can set any of it.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use serde::Deserialize;
use snaffle_data::{Problem, SourceFile, Step};
use snaffle_ledger::Location;

use crate::{Builder, Error, Folders, Runtime};

/// The user's `runtime.yaml`. Every key is optional, and paths start from its folder.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    /// A SQLite file, or a `postgres://` URL. `SNAFFLE_LEDGER` takes its place.
    ledger: Option<String>,
    /// The folder of the heads.
    heads: Option<PathBuf>,
    /// The file of the signing key.
    key: Option<PathBuf>,
    /// How long a session is kept after its last event, such as `90d`.
    retention: Option<String>,
    /// What agents are called whose events do not say.
    pub agent_ref: Option<String>,
    /// A `snaffle serve` that judges and records in this machine's place.
    server: Option<Server>,
    /// Where a watch's `webhook` posts to.
    webhook: Option<String>,
    /// Who vouches for operators and approvers.
    oidc: Option<Oidc>,
    /// Where each record goes as a span.
    otlp: Option<Otlp>,
    #[serde(skip)]
    folders: Option<Folders>,
    #[serde(skip)]
    source: Option<SourceFile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "`{ url: URL }`")]
#[cfg_attr(
    not(feature = "client"),
    expect(dead_code, reason = "without the feature it is only refused")
)]
struct Server {
    url: String,
    /// The file that holds its token. Without one, `SNAFFLE_TOKEN` does.
    token_file: Option<PathBuf>,
}

/// An OpenID Connect provider.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Oidc {
    /// What a token's `iss` must be.
    pub issuer: String,
    /// What its `aud` must hold.
    pub audience: String,
    /// The URL or the file of the provider's keys. Without it, the issuer is asked.
    pub jwks: Option<String>,
    /// Approvals and orders take a token, and not only a name.
    #[serde(default)]
    pub required: bool,
    /// The file with this user's own token, for the hook and the command line.
    pub token_file: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(
    not(feature = "otlp"),
    expect(dead_code, reason = "without the feature it is only refused")
)]
struct Otlp {
    /// The collector's address for HTTP, such as `http://localhost:4318`.
    endpoint: String,
    /// Headers for each request.
    #[serde(default)]
    headers: std::collections::BTreeMap<String, String>,
}

impl Setup {
    /// The file's name, in the folder of the user's policy.
    pub const FILE: &str = "runtime.yaml";

    /// This user's. Without the file, all is as by default.
    pub fn of_user() -> Result<Self, Error> {
        let folders = Folders::of_user()?;
        let file = folders.config.join(Self::FILE);
        let source = match fs::read_to_string(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(unreadable(&file, &error)),
            Ok(text) => Some(SourceFile::new(file.display().to_string(), &text)),
        };
        // A longer message would quote the line, which may hold a password.
        let parsed = source.as_ref().map(SourceFile::parse::<Self>).transpose();
        let parsed = parsed.map_err(|problem| Error::Setup(problem.to_string()))?;
        let setup = Self { folders: Some(folders), source, ..parsed.flatten().unwrap_or_default() };
        let is_unusable = |text: &String| {
            text.starts_with('$')
                || (text.contains("://") && !Location::parse(text, Path::new("")).is_concurrent())
        };
        if setup.ledger.as_ref().is_some_and(is_unusable) {
            let why = "give a file's path or a postgres:// URL; no variable is expanded";
            return Err(setup.wrong("ledger", why));
        }
        Ok(setup)
    }

    fn wrong(&self, key: &str, why: impl ToString) -> Error {
        let why = why.to_string();
        let problem = self.source.as_ref().map(|source| source.problem(&[Step::Key(key)], why));
        Error::Setup(problem.map(|problem| problem.to_string()).unwrap_or_default())
    }

    fn path(&self, written: impl AsRef<Path>) -> PathBuf {
        let written = written.as_ref();
        if let Some((below, home)) = written.strip_prefix("~").ok().zip(env::home_dir()) {
            return home.join(below);
        }
        self.folders.as_ref().map_or(written.to_owned(), |folders| folders.config.join(written))
    }

    fn secret(&self, file: &Path) -> Result<String, Error> {
        let file = self.path(file);
        let text = fs::read_to_string(&file).map_err(|error| unreadable(&file, &error))?;
        Ok(text.trim_start_matches('\u{feff}').trim().to_owned())
    }

    /// Where records go, unless a server keeps them.
    pub fn ledger(&self) -> Location {
        let data = self.folders.as_ref().map(|folders| folders.data.clone()).unwrap_or_default();
        let variable = env::var("SNAFFLE_LEDGER").ok().filter(|text| !text.is_empty());
        let mut location = match variable.as_ref().or(self.ledger.as_ref()) {
            Some(url) if url.contains("://") => Location::parse(url, &data),
            Some(file) if variable.is_some() && !file.starts_with('~') => {
                std::path::absolute(file).unwrap_or_else(|_| file.into()).into()
            }
            Some(file) => self.path(file).into(),
            None => data.join("ledger.db").into(),
        };
        location.heads = self.heads.as_ref().map_or(location.heads, |folder| self.path(folder));
        location.key = self.key.as_ref().map_or(location.key, |file| self.path(file));
        location
    }

    /// This user's own token, if there is a file for it.
    pub fn id_token(&self) -> Result<Option<snaffle_event::IdToken>, Error> {
        let file = self.oidc.as_ref().and_then(|oidc| oidc.token_file.as_ref());
        file.map(|file| self.secret(file).map(snaffle_event::IdToken)).transpose()
    }

    /// The options for a runtime like the hook's.
    pub fn builder(&self) -> Result<Builder, Error> {
        let Some(server) = &self.server else { return self.local_builder() };
        #[cfg(feature = "client")]
        {
            let token = server.token_file.as_ref().map(|file| self.secret(file)).transpose()?;
            let token = token.or_else(|| env::var("SNAFFLE_TOKEN").ok()).unwrap_or_default();
            let builder = self.common()?.server(&server.url, &token);
            builder.map_err(|why| self.wrong("server", why))
        }
        #[cfg(not(feature = "client"))]
        {
            let _ = server;
            Err(self.lacks("server", "client"))
        }
    }

    /// The same for one that judges and records here, whatever `server` says.
    pub fn local_builder(&self) -> Result<Builder, Error> {
        let mut builder = self.common()?.ledger(self.ledger());
        if let Some(written) = &self.retention {
            let milliseconds = snaffle_policy::milliseconds(written)
                .map_err(|why| self.wrong("retention", why))?;
            builder = builder.retention(Duration::from_millis(milliseconds.unsigned_abs()));
        }
        #[cfg(feature = "client")]
        if let Some(url) = &self.webhook {
            builder = builder.webhook(url).map_err(|why| self.wrong("webhook", why))?;
        }
        #[cfg(feature = "otlp")]
        if let Some(Otlp { endpoint, headers }) = &self.otlp {
            builder =
                builder.otlp(endpoint, headers.clone()).map_err(|why| self.wrong("otlp", why))?;
        }
        #[cfg(feature = "oidc")]
        if let Some(mut oidc) = self.oidc.clone() {
            if let Some(file) = oidc.jwks.as_mut().filter(|jwks| !jwks.contains("://")) {
                *file = self.path(&file).display().to_string();
            }
            builder = builder.oidc(oidc);
        }
        for (key, feature, is_lacking) in [
            ("webhook", "client", self.webhook.is_some() && !cfg!(feature = "client")),
            ("otlp", "otlp", self.otlp.is_some() && !cfg!(feature = "otlp")),
            ("oidc", "oidc", self.oidc.is_some() && !cfg!(feature = "oidc")),
        ] {
            if is_lacking {
                return Err(self.lacks(key, feature));
            }
        }
        Ok(builder)
    }

    fn common(&self) -> Result<Builder, Error> {
        let mut builder = Runtime::builder();
        if let Some(folders) = &self.folders {
            builder = builder.policy_files(folders.clone());
        }
        if let Some(written) = &self.agent_ref {
            let agent_ref = snaffle_event::agent_ref(written);
            builder = builder.agent_ref(agent_ref.map_err(|why| self.wrong("agent_ref", why))?);
        }
        Ok(builder)
    }

    fn lacks(&self, key: &str, feature: &str) -> Error {
        self.wrong(key, format!("this Snaffle was built without the feature `{feature}`"))
    }
}

fn unreadable(file: &Path, error: &io::Error) -> Error {
    let problem = Problem::in_file(file.display().to_string(), format!("cannot be read: {error}"));
    Error::Setup(problem.to_string())
}
