//! Finds the host in the ways that commands spell a network address.

use snaffle_event::{Effect, EffectKind};

use crate::shell::Word;

/// A `network` effect on a URL, `user@host:path` or bare host name.
pub(crate) fn contact(address: &Word) -> Effect {
    let known = address.known_start();
    let rest = known.split_once("://").map_or(known, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#', '\\']).next().unwrap_or_default();
    let host_and_port = authority.rsplit('@').next().unwrap_or_default();
    let host = match host_and_port.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next(),
        None => host_and_port.split(':').next(),
    };
    let host = host.unwrap_or_default().trim_end_matches('.').to_ascii_lowercase();
    // In `https://api.$DOMAIN/` the known part is only the start of a name.
    let is_whole =
        address.is_known() || authority.len() < rest.len() || host_and_port.contains(':');
    let is_name = !host.is_empty() && !host.contains(char::is_whitespace);
    Effect {
        text: Some(address.text.clone()),
        host: (is_whole && is_name).then_some(host),
        ..Effect::new(EffectKind::Network)
    }
}

/// Whether an operand of `scp`, `rsync` or a cloud tool names something on another machine.
pub(crate) fn is_remote(operand: &str) -> bool {
    operand.split_once(':').is_some_and(|(host, _)| host.len() > 1 && !host.contains('/'))
}

/// The `host:port` that a redirection to `/dev/tcp/host/port` connects to.
pub(crate) fn socket_address(file: &str) -> Option<Word> {
    let address = file.strip_prefix("/dev/tcp/").or(file.strip_prefix("/dev/udp/"))?;
    Some(Word::known(format!("{}://{}", &file[5..8], address.replace('/', ":"))))
}

pub(crate) fn leaves_machine(effect: &Effect) -> bool {
    effect.kind == EffectKind::Network
        && !matches!(effect.host.as_deref(), Some("localhost" | "127.0.0.1" | "::1" | "0.0.0.0"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_is_what_a_client_would_contact() {
        for (address, host) in [
            ("https://API.example.com.:8443/a?b=c@d", "api.example.com"),
            ("https://good.example@evil.example/", "evil.example"),
            ("git@example.com:team/app.git", "example.com"),
            ("example.com/install.sh", "example.com"),
            ("http://[::1]:80/", "::1"),
        ] {
            assert_eq!(contact(&Word::known(address)).host.as_deref(), Some(host));
        }
        let mut partial = Word::known("https://api.");
        partial.push(&Word::unknown("$DOMAIN/"));
        assert_eq!(contact(&partial).host, None);
    }
}
