package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/programs"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/simulator"
)

const (
	startTimeout = 3 * time.Minute
	pollPause    = 50 * time.Millisecond
	portAttempts = 5
)

// controlPlane is the processes of a sandbox, and its simulator.
type controlPlane struct {
	folder      *folder
	programs    programs.Set
	release     *version.Version
	extraFlags  []string
	credentials *credentials
	ports       ports

	mutex         sync.Mutex
	running       map[string]*process
	stopSimulator func()
	stopOnce      sync.Once
}

type ports struct{ api, etcd, etcdPeer int }

func freePorts() (ports, error) {
	var free ports
	for _, port := range []*int{&free.api, &free.etcd, &free.etcdPeer} {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
		if err != nil {
			return ports{}, fmt.Errorf("find a free port: %w", err)
		}
		// All stay open until the end, so that they differ.
		defer listener.Close()
		*port = listener.Addr().(*net.TCPAddr).Port
	}
	return free, nil
}

// start begins again when another program takes one of our ports before we do.
func (p *controlPlane) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	p.running = map[string]*process{}
	for attempt := 1; ; attempt++ {
		err := p.startOnce(ctx)
		if err == nil || attempt == portAttempts || !strings.Contains(err.Error(), "address already in use") {
			return err
		}
		p.killAll()
		if err := p.folder.clear(); err != nil {
			return err
		}
	}
}

func (p *controlPlane) startOnce(ctx context.Context) error {
	if err := p.prepare(); err != nil {
		return err
	}
	if err := p.launch(programs.Etcd, p.etcdFlags()); err != nil {
		return err
	}
	// An API server that finds no etcd backs off for a second.
	if err := p.await(ctx, "etcd", func() bool { return accepts(p.ports.etcd) }); err != nil {
		return err
	}
	if err := p.startAPIServer(ctx); err != nil {
		return err
	}
	if err := p.launch(programs.ControllerManager, p.controllerManagerFlags()); err != nil {
		return err
	}
	if err := p.launch(programs.Scheduler, p.clientFlags()); err != nil {
		return err
	}
	if err := p.startSimulator(ctx); err != nil {
		return err
	}
	// No Pod is admitted until the controller manager has made this account.
	return p.awaitPath(ctx, "/api/v1/namespaces/default/serviceaccounts/default")
}

func (p *controlPlane) prepare() (err error) {
	for _, name := range []string{privateFolder, logFolder} {
		if err := os.MkdirAll(p.folder.file(name), 0o700); err != nil {
			return err
		}
	}
	if p.ports, err = freePorts(); err != nil {
		return err
	}
	if p.credentials, err = generateCredentials(p.folder.path); err != nil {
		return fmt.Errorf("generate credentials: %w", err)
	}
	return p.credentials.writeKubeconfig(p.folder.file(kubeconfigFile), p.host())
}

func (p *controlPlane) startAPIServer(ctx context.Context) error {
	if err := p.launch(programs.APIServer, p.apiServerFlags()); err != nil {
		return err
	}
	return p.awaitPath(ctx, "/readyz")
}

func (p *controlPlane) startSimulator(ctx context.Context) error {
	log, err := createLog(p.folder.file(logFolder, "simulator.log"))
	if err != nil {
		return err
	}
	stop, err := simulator.Start(ctx, p.credentials.config(p.host()), "v"+p.release.String(), log)
	if err != nil {
		return errors.Join(fmt.Errorf("start the node simulator: %w", err), log.Close())
	}
	p.stopSimulator = func() {
		stop()
		_ = log.Close()
	}
	return nil
}

func (p *controlPlane) launch(name string, flags []string) error {
	started, err := startProcess(name, p.programs[name], flags, p.folder.file(logFolder, name+".log"))
	if err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.running[name] = started
	return nil
}

func accepts(port int) bool {
	connection, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.ParseIP(loopback), Port: port})
	return err == nil && connection.Close() == nil
}

// awaitPath waits until the API server answers 200 for path.
func (p *controlPlane) awaitPath(ctx context.Context, path string) error {
	config := p.credentials.config(p.host())
	config.Timeout = 5 * time.Second
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.host()+path, http.NoBody)
	if err != nil {
		return err
	}
	return p.await(ctx, path, func() bool {
		response, err := client.Do(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

// await polls until ready, and gives up as soon as a program has died.
func (p *controlPlane) await(ctx context.Context, what string, ready func() bool) error {
	for {
		done := ready()
		if err := p.failure(); err != nil || done {
			return err
		}
		select {
		case <-ctx.Done():
			log := logTail(p.folder.file(logFolder, programs.APIServer+".log"))
			return fmt.Errorf("wait for %s: %w\n%s", what, ctx.Err(), log)
		case <-time.After(pollPause):
		}
	}
}

// failure describes every program that has exited by itself.
func (p *controlPlane) failure() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var failures []error
	for _, running := range p.running {
		failures = append(failures, running.failure())
	}
	return errors.Join(failures...)
}

func (p *controlPlane) kill(name string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if running := p.running[name]; running != nil {
		running.kill()
		delete(p.running, name)
	}
}

// killAll does not ask first: the data is thrown away, and an API server takes a minute to drain its watches.
func (p *controlPlane) killAll() {
	if p.stopSimulator != nil {
		p.stopSimulator()
		p.stopSimulator = nil
	}
	for _, name := range []string{programs.Scheduler, programs.ControllerManager, programs.APIServer, programs.Etcd} {
		p.kill(name)
	}
}

func (p *controlPlane) stop() (err error) {
	p.stopOnce.Do(func() {
		p.killAll()
		err = p.folder.release()
	})
	return err
}
