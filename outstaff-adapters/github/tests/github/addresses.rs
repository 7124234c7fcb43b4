//! Where credentials would go. No port is made, so nothing is sent there.

use outstaff_github::Addresses;
use serde_json::json;

use crate::stage::Stage;

#[test]
fn the_apis_are_found_from_a_repositorys_url_or_the_option() {
    let mut stage = Stage::enterprise();
    let dot_com = "https://github.com https://api.github.com https://api.github.com/graphql";
    let resident = "https://acme.ghe.com https://api.acme.ghe.com https://api.acme.ghe.com/graphql";
    for (url, option, expected) in [
        ("github.com/acme/shop", None, dot_com),
        ("https://GitHub.com/acme/shop.git", None, dot_com),
        ("https://www.github.com/acme/shop", None, dot_com),
        ("http://github.com/acme/shop", None, dot_com),
        ("git@github.com:acme/shop.git", None, dot_com),
        ("ssh://git@ssh.github.com:443/acme/shop.git", None, dot_com),
        ("acme.ghe.com/acme/shop", None, resident),
        ("http://acme.ghe.com/acme/shop", None, resident),
        (
            "https://github.com.example:8443/acme/shop",
            None,
            "https://github.com.example:8443 https://github.com.example:8443/api/v3 https://github.com.example:8443/api/graphql",
        ),
        (
            "git.example/acme/shop",
            Some("https://api.example/api/v3/"),
            "https://git.example https://api.example/api/v3 https://api.example/api/graphql",
        ),
    ] {
        stage.team["repos"][0]["url"] = json!(url);
        stage.team["integrations"]["vcs"] =
            option.map_or(json!("github"), |url| json!({ "adapter": "github", "url": url }));
        let team = stage.checked().team.unwrap_or_else(|| panic!("{url}: {:?}", stage.checked().problems));
        let found = Addresses::of(&team, &"shop".into()).unwrap();
        assert_eq!(format!("{} {} {}", found.site, found.rest, found.graphql()), expected, "{url}");
    }
}
