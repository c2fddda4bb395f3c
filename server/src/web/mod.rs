//! The HTTP server. `routes` lists every route, and `dispatch` checks who may request each.

mod api;
mod assignment;
mod body;
mod counting;
mod dispatch;
mod handout;
mod history;
mod home;
mod page;
mod partners;
mod receipt;
mod request;
mod routes;
mod sign_in;
mod staff;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use grader::hosting::is_stopping;

use crate::app::App;
use crate::error::Result;

/// How long uploads that are under way may go on after the server is told to stop.
const GRACE: Duration = Duration::from_secs(10);

pub fn serve(app: Arc<App>, listener: std::net::TcpListener) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(8 << 20)
        .build()?;
    listener.set_nonblocking(true)?;
    runtime.block_on(async {
        let service =
            routes::all().with_state(app).into_make_service_with_connect_info::<SocketAddr>();
        let server = axum::serve(tokio::net::TcpListener::from_std(listener)?, service);
        let server = tokio::spawn(server.with_graceful_shutdown(stop()).into_future());
        stop().await;
        let _ = tokio::time::timeout(GRACE, server).await;
        Ok(())
    })
}

async fn stop() {
    while !is_stopping() {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
