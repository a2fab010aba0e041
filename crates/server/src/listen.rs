//! Runs a router until it is told to stop.

use std::io;
use std::net::TcpListener;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use axum::{Extension, Router};
use tokio::sync::watch;

use super::connections::Connections;

/// How long the requests that have begun may take once the server is told to stop.
const GRACE: Duration = Duration::from_secs(5);
/// The pause after a connection could not be accepted.
const ACCEPT_PAUSE: Duration = Duration::from_millis(5);

/// Lets a request that could go on for ever end when the server is stopping. [`serve`] adds it to each one.
#[derive(Clone)]
pub struct Stopping(watch::Receiver<bool>);

impl Stopping {
    /// Ends when the server is told to stop. Under another server, that is never.
    pub async fn begins(stopping: Option<Extension<Self>>) {
        match stopping {
            Some(Extension(Self(mut told))) => drop(told.wait_for(|told| *told).await),
            None => std::future::pending().await,
        }
    }

    /// The result of `work`, unless the server is told to stop first.
    pub(super) async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut stopped = pin!(Self::begins(Some(Extension(self.clone()))));
        let mut work = pin!(work);
        std::future::poll_fn(|context| match stopped.as_mut().poll(context) {
            Poll::Ready(()) => Poll::Ready(None),
            Poll::Pending => work.as_mut().poll(context).map(Some),
        })
        .await
    }
}

/// Serves `router` on `listener` until Ctrl-C or SIGTERM, and then gives the requests that have begun 5 seconds.
///
/// `on_ready` is called once those signals no longer kill the process.
pub fn serve(
    listener: TcpListener,
    router: Router,
    on_ready: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let tokio = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = tokio.block_on(async {
        let signal = stop_signal()?;
        let (tell, told) = watch::channel(false);
        tokio::spawn(async move {
            signal.await;
            tell.send_replace(true);
        });
        let listener = tokio::net::TcpListener::from_std(listener)?;
        on_ready()?;
        let stopping = Stopping(told);
        let router = router.layer(Extension(stopping.clone())).with_state(());
        let mut connections = Connections::default();
        while let Some(accepted) = stopping.unless_stopped(listener.accept()).await {
            match accepted {
                Ok((stream, _)) => connections.add(stream, router.clone(), stopping.clone()).await,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                // The process has run out of descriptors.
                Err(_) => {
                    connections.shed().await;
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            }
        }
        drop(listener);
        let _ = tokio::time::timeout(GRACE, connections.all_closed()).await;
        Ok(())
    });
    // A check that is still running must not keep the process.
    tokio.shutdown_background();
    served
}

/// Calls `stop` from another thread at Ctrl-C or SIGTERM, which from now on no longer kill the process.
pub fn on_stop_signal(stop: impl FnOnce() + Send + 'static) -> io::Result<()> {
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
