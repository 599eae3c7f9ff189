package sandbox

import (
	"strconv"

	"k8s.io/apimachinery/pkg/util/version"
)

const loopback = "127.0.0.1"

// serviceRange is reserved for tests (RFC 2544). The API server dials the cluster
// IP of a webhook's Service, and the usual 10.96.0.0/12 may be a real network.
const serviceRange = "198.18.0.0/16"

// etcdProgress keeps the API server's caches current. Before etcd 3.4.31 they cannot ask for
// that, and a watch of an idle kind from "now" fails with "Too large resource version".
// It is a variable because an etcd that lacks the setting ignores it, where a flag would be fatal.
const etcdProgress = "ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL=1s"

func loopbackURL(port int) string { return "https://" + loopback + ":" + strconv.Itoa(port) }

func (p *controlPlane) host() string { return loopbackURL(p.ports.api) }

func (p *controlPlane) private(name string) string { return p.folder.file(privateFolder, name) }

// etcdFlags demand client certificates, or any local user could read every Secret.
func (p *controlPlane) etcdFlags() []string {
	client, peer := loopbackURL(p.ports.etcd), loopbackURL(p.ports.etcdPeer)
	flags := []string{
		"--data-dir=" + p.private("etcd"),
		"--unsafe-no-fsync",
		"--listen-client-urls=" + client,
		"--advertise-client-urls=" + client,
		"--listen-peer-urls=" + peer,
		"--initial-advertise-peer-urls=" + peer,
		"--initial-cluster=default=" + peer,
	}
	for _, prefix := range []string{"--", "--peer-"} {
		flags = append(flags,
			prefix+"client-cert-auth",
			prefix+"trusted-ca-file="+p.private(caCertFile),
			prefix+"cert-file="+p.private(serverCertFile),
			prefix+"key-file="+p.private(serverKeyFile),
		)
	}
	return flags
}

func (p *controlPlane) apiServerFlags() []string {
	flags := p.withoutPlainHTTP("--insecure-port=0",
		"--etcd-servers="+loopbackURL(p.ports.etcd),
		"--etcd-cafile="+p.private(caCertFile),
		"--etcd-certfile="+p.private(serverCertFile),
		"--etcd-keyfile="+p.private(serverKeyFile),
		"--bind-address="+loopback,
		"--advertise-address="+loopback,
		"--endpoint-reconciler-type=none",
		"--secure-port="+strconv.Itoa(p.ports.api),
		"--tls-cert-file="+p.private(serverCertFile),
		"--tls-private-key-file="+p.private(serverKeyFile),
		"--client-ca-file="+p.private(caCertFile),
		"--token-auth-file="+p.private(tokenFile),
		"--authorization-mode=RBAC",
		"--service-account-key-file="+p.private(accountKeyFile),
		"--service-account-signing-key-file="+p.private(accountKeyFile),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-cluster-ip-range="+serviceRange,
		"--allow-privileged",
	)
	return append(flags, p.extraFlags...)
}

func (p *controlPlane) clientFlags(more ...string) []string {
	return p.withoutPlainHTTP("--port=0", append(more,
		"--kubeconfig="+p.folder.file(kubeconfigFile),
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
	)...)
}

func (p *controlPlane) controllerManagerFlags() []string {
	return p.clientFlags(
		"--service-account-private-key-file="+p.private(accountKeyFile),
		"--root-ca-file="+p.private(caCertFile),
		// The simulated node sends no heartbeat. Every release knows this name of the controller.
		"--controllers=*,-nodelifecycle",
		// A claim that was made before its class or volume waits for this period.
		"--pvclaimbinder-sync-period=1s",
		// The default is a system folder, which the program would create.
		"--flex-volume-plugin-dir="+p.private("flex-volumes"),
	)
}

// withoutPlainHTTP adds the flag that closes the unauthenticated port of old releases.
func (p *controlPlane) withoutPlainHTTP(closePort string, flags ...string) []string {
	if p.release.LessThan(version.MajorMinor(1, 23)) {
		return append(flags, closePort)
	}
	return flags
}
