//! Noticing that a file was saved.

use std::path::Path;

pub(super) use system::Watch;

/// An editor's save may take several steps.
const SETTLING: std::time::Duration = std::time::Duration::from_millis(100);

#[cfg(target_os = "linux")]
mod system {
    use std::ffi::OsString;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;

    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
    use tokio::io::unix::AsyncFd;

    use super::{Path, SETTLING};

    pub(in crate::up) struct Watch {
        events: Option<AsyncFd<OwnedFd>>,
        names: Vec<OsString>,
        is_saved: bool,
    }

    impl Watch {
        /// Its folder is watched, since a save may replace the file; and so is that of what it links to.
        pub(in crate::up) fn of(file: &Path) -> Self {
            let paths = [file.to_owned(), file.canonicalize().unwrap_or_else(|_| file.to_owned())];
            let watch = || {
                let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC)?;
                for folder in paths.iter().filter_map(|path| path.parent()) {
                    inotify::add_watch(&events, folder, WatchFlags::CLOSE_WRITE | WatchFlags::MOVED_TO)?;
                }
                #[expect(unsafe_code, reason = "it is given the only owner of the descriptor")]
                Ok(unsafe { AsyncFd::register(events) }?)
            };
            let events = watch().inspect_err(|error: &std::io::Error| {
                tracing::warn!(
                    "Cannot watch the team file: {error}. Only `ost hire` and `ost fire` will have it read again."
                );
            });
            let names = paths.iter().filter_map(|path| path.file_name()).map(Into::into).collect();
            Self { events: events.ok(), names, is_saved: false }
        }

        /// Safe to cancel.
        pub(in crate::up) async fn changed(&mut self) {
            while !self.is_saved {
                let Some(events) = &self.events else { return std::future::pending().await };
                let Ok(mut ready) = events.readable().await else { return std::future::pending().await };
                let mut buffer = [MaybeUninit::uninit(); 1024];
                let mut reader = inotify::Reader::new(events.get_ref(), &mut buffer);
                while let Ok(event) = reader.next() {
                    let is_ours =
                        |name: &std::ffi::CStr| self.names.iter().any(|it| it.as_encoded_bytes() == name.to_bytes());
                    self.is_saved |= event.file_name().is_none_or(is_ours);
                }
                ready.clear_ready();
            }
            tokio::time::sleep(SETTLING).await;
            self.is_saved = false;
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Path, SETTLING};

    pub(in crate::up) struct Watch(std::path::PathBuf, Option<std::time::SystemTime>);

    impl Watch {
        pub(in crate::up) fn of(file: &Path) -> Self {
            Self(file.to_owned(), file.metadata().and_then(|it| it.modified()).ok())
        }

        /// Safe to cancel.
        pub(in crate::up) async fn changed(&mut self) {
            while Self::of(&self.0).1 == self.1 {
                tokio::time::sleep(SETTLING * 20).await;
            }
            *self = Self::of(&self.0);
        }
    }
}
