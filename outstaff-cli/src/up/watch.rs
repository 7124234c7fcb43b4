//! Noticing that a file was saved, or removed.

use std::path::Path;

pub(super) use system::Watch;

/// What a watch is for. It may also report something less.
#[derive(Clone, Copy)]
pub(super) enum Change {
    Saved,
    Removed,
}

/// An editor's save may take several steps.
const SETTLING: std::time::Duration = std::time::Duration::from_millis(100);

#[cfg(target_os = "linux")]
mod system {
    use std::ffi::{CStr, OsString};
    use std::iter::repeat;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::path::PathBuf;

    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
    use rustix::io::Errno;
    use tokio::io::unix::AsyncFd;

    use super::{Change, Path, SETTLING};

    pub(in crate::up) struct Watch {
        change: Change,
        /// The file, and what it was last seen to link to.
        paths: [PathBuf; 2],
        events: Option<AsyncFd<OwnedFd>>,
        /// Each watched folder, with the name in it that leads to the file.
        names: Vec<(i32, OsString)>,
        has_changed: bool,
    }

    impl Watch {
        pub(in crate::up) fn of(file: &Path, change: Change) -> Self {
            let paths = [file.to_owned(), file.to_owned()];
            let mut watch = Self { change, paths, events: None, names: Vec::new(), has_changed: false };
            watch.begin();
            watch
        }

        /// A save may replace the file, and a change of branch its folder. So the nearest two folders on the way to it
        /// are watched, of those that exist now.
        fn begin(&mut self) {
            if let Ok(target) = self.paths[0].canonicalize() {
                self.paths[1] = target;
            }
            let arrivals = WatchFlags::CREATE | WatchFlags::MOVED_TO | WatchFlags::MASK_ADD;
            let departures = WatchFlags::DELETE | WatchFlags::MOVED_FROM | WatchFlags::MOVE_SELF;
            let (nearest, further, otherwise) = match self.change {
                Change::Saved => (
                    arrivals | WatchFlags::CLOSE_WRITE | WatchFlags::MOVE_SELF,
                    arrivals,
                    "Only `ost hire` and `ost fire` will have it read again.",
                ),
                Change::Removed => (departures, departures, "The office will not notice if it is deleted."),
            };
            let mut names = Vec::new();
            let mut watch = || {
                let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC)?;
                for path in &self.paths {
                    let steps = path.ancestors().filter_map(|step| Some((step.parent()?, step.file_name()?)));
                    let watched = steps.zip([nearest].into_iter().chain(repeat(further)));
                    let added =
                        watched.map(|((folder, name), flags)| (inotify::add_watch(&events, folder, flags), name));
                    for (added, name) in added.filter(|(added, _)| *added != Err(Errno::NOENT)).take(2) {
                        names.push((added?, name.to_owned()));
                    }
                }
                #[expect(unsafe_code, reason = "it is given the only owner of the descriptor")]
                Ok(unsafe { AsyncFd::register(events) }?)
            };
            let events = watch().inspect_err(|error: &std::io::Error| {
                tracing::warn!("Cannot watch {}: {error}. {otherwise}", self.paths[0].display());
            });
            (self.events, self.names) = (events.ok(), names);
        }

        /// Safe to cancel.
        pub(in crate::up) async fn changed(&mut self) {
            while !self.has_changed {
                let Some(events) = &self.events else { return std::future::pending().await };
                let Ok(mut ready) = events.readable().await else { return std::future::pending().await };
                let mut buffer = [MaybeUninit::uninit(); 1024];
                let mut reader = inotify::Reader::new(events.get_ref(), &mut buffer);
                while let Ok(event) = reader.next() {
                    let is_ours = |name: &CStr| {
                        self.names.iter().any(|(at, it)| *at == event.wd() && it.as_encoded_bytes() == name.to_bytes())
                    };
                    // One with no name says that a folder is gone, or that events were lost.
                    self.has_changed |= event.file_name().is_none_or(is_ours);
                }
                ready.clear_ready();
            }
            tokio::time::sleep(SETTLING).await;
            self.has_changed = false;
            self.begin();
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Change, Path, SETTLING};

    pub(in crate::up) struct Watch(std::path::PathBuf, Option<std::time::SystemTime>);

    impl Watch {
        pub(in crate::up) fn of(file: &Path, _: Change) -> Self {
            Self(file.to_owned(), file.metadata().and_then(|it| it.modified()).ok())
        }

        /// Safe to cancel.
        pub(in crate::up) async fn changed(&mut self) {
            while Self::of(&self.0, Change::Saved).1 == self.1 {
                tokio::time::sleep(SETTLING * 20).await;
            }
            *self = Self::of(&self.0, Change::Saved);
        }
    }
}
