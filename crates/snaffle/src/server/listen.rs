//! Runs a router until it is told to stop.

use std::io;
use std::net::TcpListener;
use std::task::Poll;

use axum::{Extension, Router};
use tokio::sync::watch;

/// Lets a request that could go on for ever end when the server is stopping. [`serve`] adds it to each one.
#[derive(Clone)]
pub(crate) struct Stopping(watch::Receiver<bool>);

impl Stopping {
    /// Ends when the server is told to stop. Under another server, that is never.
    pub(crate) async fn begins(stopping: Option<Extension<Self>>) {
        match stopping {
            Some(Extension(Self(mut told))) => drop(told.wait_for(|told| *told).await),
            None => std::future::pending().await,
        }
    }
}

/// Serves `router` on `listener` until Ctrl-C or SIGTERM, and then answers the requests that have begun.
///
/// `on_ready` is called once those signals no longer kill the process.
pub fn serve(
    listener: TcpListener,
    router: Router,
    on_ready: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (signal, (tell, told)) = (stop_signal()?, watch::channel(false));
        let stopped = async move {
            signal.await;
            tell.send_replace(true);
        };
        on_ready()?;
        let router = router.layer(Extension(Stopping(told)));
        axum::serve(tokio::net::TcpListener::from_std(listener)?, router)
            .with_graceful_shutdown(stopped)
            .await
    })
}

/// Calls `stop` from another thread at Ctrl-C or SIGTERM, which from now on no longer kill the process.
#[cfg(feature = "mcp")]
pub(crate) fn on_stop_signal(stop: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let tokio = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let signal = {
        let _entered = tokio.enter();
        stop_signal()?
    };
    std::thread::Builder::new().spawn(move || {
        tokio.block_on(signal);
        stop();
    })?;
    Ok(())
}

fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut signals = {
        use tokio::signal::unix::{SignalKind, signal};
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]
    };
    #[cfg(windows)]
    let mut signals = [tokio::signal::windows::ctrl_c()?];
    Ok(std::future::poll_fn(move |context| {
        if signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }))
}
