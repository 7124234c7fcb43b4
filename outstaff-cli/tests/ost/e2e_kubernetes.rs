//! The manifests of `ost deploy kubernetes`, put to a real API server. It has no node, so no pod runs.

use outstaff_fixtures::cluster::Cluster;
use outstaff_fixtures::loopback::spare_port;
use outstaff_fixtures::site::{Ran, Site, Up};
use serde_json::{Value, json};

use crate::deploy::{awkward_site, cluster_tool};

const NAMESPACE: &str = "--namespace=outstaff-acme-2";

/// etcd and kube-apiserver on loopback.
struct ControlPlane<'a> {
    site: &'a Site,
    port: u16,
    servers: Vec<Up>,
}

impl<'a> ControlPlane<'a> {
    fn start(site: &'a Site) -> Self {
        let [port, clients, peers] = [(); 3].map(|()| spare_port());
        let [clients, peers] = [clients, peers].map(|port| format!("http://127.0.0.1:{port}"));
        site.write("cluster/tokens.csv", "made-up,admin,1,system:masters\n");
        let in_folder = |program| {
            let mut command = site.command(program);
            command.current_dir(site.path("cluster"));
            command
        };
        Ran::of(in_folder("openssl".into()).args(["genrsa", "-out", "accounts.key", "2048"])).succeeded();
        let mut etcd = in_folder(cluster_tool("etcd"));
        etcd.args([
            "--listen-client-urls",
            &clients,
            "--advertise-client-urls",
            &clients,
            "--listen-peer-urls",
            &peers,
        ]);
        etcd.args(["--initial-advertise-peer-urls", &peers, "--initial-cluster", &format!("default={peers}")]);
        let mut api = in_folder(cluster_tool("kube-apiserver"));
        api.args([format!("--etcd-servers={clients}"), format!("--secure-port={port}")]).args([
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--cert-dir=.",
            "--token-auth-file=tokens.csv",
            "--service-account-issuer=outstaff",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-cluster-ip-range=10.0.0.0/24",
            // No controller is there to make the default account.
            "--disable-admission-plugins=ServiceAccount",
        ]);
        let processes = Cluster::new(site, &["sam"]);
        let plane = Self { site, port, servers: vec![processes.spawn(&mut api), processes.spawn(&mut etcd)] };
        site.until("the API server is ready", || {
            let has_certificate = site.path("cluster/apiserver.crt").exists();
            (has_certificate && plane.kubectl(&["get", "--raw=/readyz"]).code == Some(0)).then_some(())
        });
        plane
    }

    fn kubectl(&self, args: &[&str]) -> Ran {
        let mut kubectl = self.site.command(cluster_tool("kubectl"));
        kubectl.args([&format!("--server=https://127.0.0.1:{}", self.port), "--token=made-up", NAMESPACE]);
        Ran::of(kubectl.arg("--certificate-authority").arg(self.site.path("cluster/apiserver.crt")).args(args))
    }

    fn create_pod(&self, spec: &Value) -> Ran {
        let pod = json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "generateName": "try-" }, "spec": spec });
        self.site.write("shop/pod.json", pod.to_string());
        self.kubectl(&["create", "--validate=strict", "--filename=pod.json"])
    }
}

impl Drop for ControlPlane<'_> {
    fn drop(&mut self) {
        self.servers.drain(..).for_each(Up::kill);
    }
}

#[test]
#[ignore = "needs kube-apiserver, etcd, kubectl and openssl"]
fn e2e_kubernetes_accepts_the_manifests_under_the_restricted_level() {
    let site = awkward_site();
    site.ost(&["deploy", "kubernetes"]);
    let plane = ControlPlane::start(&site);
    let applied =
        plane.kubectl(&["apply", "--validate=strict", "--warnings-as-errors", "--kustomize=deploy/kubernetes"]);
    insta::assert_snapshot!(applied.succeeded());

    let deployments = plane.kubectl(&["get", "deployments", "--output=json"]).succeeded();
    let deployments = serde_json::from_str::<Value>(&deployments).unwrap()["items"].take();
    assert_eq!(deployments.as_array().unwrap().len(), 4);
    for deployment in deployments.as_array().unwrap() {
        let (name, spec) = (deployment["metadata"]["name"].as_str().unwrap(), &deployment["spec"]["template"]["spec"]);
        let from = format!("--from-file=deploy/secrets/{name}");
        let secret = plane.kubectl(&["create", "secret", "generic", name, &from, "--dry-run=client", "--output=yaml"]);
        site.write("shop/secret.yaml", secret.succeeded());
        plane.kubectl(&["apply", "--server-side", "--filename=secret.yaml"]).succeeded();
        plane.create_pod(spec).succeeded();
        let own =
            [&spec["volumes"][0]["persistentVolumeClaim"]["claimName"], &spec["volumes"][1]["secret"]["secretName"]];
        assert_eq!(own, [name, name]);
    }
    let mut as_root = deployments[0]["spec"]["template"]["spec"].clone();
    as_root["securityContext"]["runAsNonRoot"] = false.into();
    assert!(plane.create_pod(&as_root).err.contains(r#"violates PodSecurity "restricted"#), "the level is enforced");
}
