//! Starts the server, and runs it until it is told to stop.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use grader::hosting::{self, GradingConfig, Sandbox};

use super::{Folders, say};
use crate::app::App;
use crate::error::{Error, Result, reject};
use crate::store::Store;
use crate::{graders, sync, web};

#[derive(clap::Args)]
pub struct Arguments {
    /// The address to listen on. It speaks plain HTTP, so put a TLS proxy in front
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8330")]
    listen: String,
    /// How many submissions to grade at once, in each of the queue's three lanes [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How to confine the submissions. Anything but `required` is for trying the server alone
    #[arg(long, value_enum, default_value = "required")]
    sandbox: Sandbox,
}

pub fn serve(folders: &Folders, arguments: &Arguments) -> Result<()> {
    hosting::listen_for_stop()?;
    let course = folders.course()?.top;
    let store = Store::open_or_create(&folders.data()?)?;
    let _lock = lock_folder(&store.folder)?;
    // Listen before the slow loading of the course, so that early clients wait and aren't refused.
    let listener = TcpListener::bind(&arguments.listen).map_err(|cause| {
        Error::Unusable(format!("can't listen on {}: {cause}", arguments.listen))
    })?;
    if store.read(|db| db.course_folder())?.as_ref() != Some(&course) {
        store.write(|db| db.set_course_folder(&course))?;
    }
    store.skip_missing_receipts()?;
    hosting::listen_for_progress(say);
    say(&format!("Reading the course in {}", course.display()));
    let config = GradingConfig {
        sandbox: arguments.sandbox,
        private: vec![store.file()],
        cache: store.folder.join("cache"),
    };
    let app = Arc::new(App::new(Arc::new(store), config, course)?);
    greet(&app, listener.local_addr()?)?;

    let (shared, jobs) = (Arc::clone(&app), arguments.jobs.unwrap_or_else(sync::cores));
    let graders = thread::spawn(move || graders::run(&shared, jobs));
    web::serve(app, listener)?;
    graders.join().map_err(|_| Error::Machine("the graders have a bug".into()))
}

/// Locks the data folder against a second server, which would grade everything again. This waits
/// briefly, since a server that was just killed may take a moment to release the lock.
fn lock_folder(folder: &Path) -> Result<File> {
    let (file, start) = (File::create(folder.join("lock"))?, Instant::now());
    while let Err(TryLockError::WouldBlock) = file.try_lock() {
        if start.elapsed() > Duration::from_secs(3) {
            return reject(format!("another server is using {}", folder.display()));
        }
        thread::sleep(Duration::from_millis(20));
    }
    Ok(file)
}

fn greet(app: &App, mut address: SocketAddr) -> Result<()> {
    if !address.ip().is_loopback() {
        say(
            "warning: other machines can reach this address, and their passwords would come in the clear",
        );
    }
    if app.config.sandbox != Sandbox::Required {
        say(
            "warning: the sandbox isn't required, so a submission may be able to read the database",
        );
    }
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let mut text = format!("The database is {}\n", app.store.file().display());
    if !app.store.read(|db| db.has_staff())? {
        let token = &app.setup_token;
        text += &format!(
            "To sign in as staff the first time, make your account at\n  http://{address}/setup/{token}\n"
        );
    }
    let _ = writeln!(io::stdout(), "{text}Listening on http://{address}");
    Ok(())
}
