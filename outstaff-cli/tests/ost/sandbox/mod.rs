//! The sandbox and the limits, as a real round meets them. Every file, value, process and socket is the test's own.

#[cfg(target_os = "linux")]
mod confinement;
mod limits;
mod toolchains;
mod users;

use outstaff_fixtures::site::Site;

/// The text of `shared/<name>`, once there is some.
#[track_caller]
fn left_in(site: &Site, name: &str) -> String {
    site.until(&format!("{name} is written"), || {
        Some(site.read(&format!("shared/{name}"))).filter(|text| !text.is_empty())
    })
}
