use outstaff_fixtures::processes::keeper;
use outstaff_host::HostLauncher;
use outstaff_ports::Launcher;

fn passed_on(host: &[(&str, &str)]) -> Vec<String> {
    let env = HostLauncher::new(keeper(), host.iter().copied()).base_env();
    // Only root gets this one.
    env.iter()
        .filter(|(name, _)| *name != "TAR_OPTIONS")
        .map(|(name, value)| format!("{}={}", name.display(), value.display()))
        .collect()
}

#[test]
fn only_chosen_variables_are_passed_on_and_toolchains_stay_findable() {
    let home = tempfile::tempdir().unwrap();
    std::fs::create_dir(home.path().join(".rustup")).unwrap();
    let home = home.path().to_str().unwrap();
    let host =
        [("HOME", home), ("PATH", "/bin"), ("LANG", "el"), ("GH_TOKEN", "x"), ("LC_TOKEN", "x"), ("NVM_DIR", "/n")];

    assert_eq!(passed_on(&host), ["LANG=el", "NVM_DIR=/n", "PATH=/bin", &format!("RUSTUP_HOME={home}/.rustup")]);
}

#[test]
fn loopback_is_reached_without_the_proxy() {
    let env = passed_on(&[("https_proxy", "http://proxy.invalid"), ("NO_PROXY", "corp.invalid, localhost")]);

    assert!(env.contains(&"NO_PROXY=127.0.0.1,::1,corp.invalid,localhost".to_owned()), "{env:?}");
    assert!(env.contains(&"no_proxy=127.0.0.1,::1,corp.invalid,localhost".to_owned()), "{env:?}");
    assert!(passed_on(&[("HTTP_PROXY", "http://proxy.invalid"), ("no_proxy", "*")]).contains(&"NO_PROXY=*".to_owned()));
}
