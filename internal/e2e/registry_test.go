package e2e

import (
	"embed"
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"kplan/internal/kafkatest"
)

func init() {
	register(map[string]func(script, []string){"registry": script.registry, "properties": script.properties, "python": script.python})
}

// registry USER:PASSWORD [AVRO-FILE...] starts franz-go's fake Schema Registry with the files as the
// schemas 1, 2 and so on, and sets $REGISTRY to its host and port. $NO_REGISTRY is those of a stopped one.
func (s script) registry(args []string) {
	fake, stopped := srfake.New(srfake.WithAuth("Basic "+base64.StdEncoding.EncodeToString([]byte(args[0])))), srfake.New()
	s.Defer(fake.Close)
	for i, file := range args[1:] {
		fake.SeedSchema(file, 1, i+1, sr.Schema{Schema: s.ReadFile(file)})
	}
	s.Setenv("REGISTRY", strings.TrimPrefix(fake.URL(), "http://"))
	s.Setenv("NO_REGISTRY", strings.TrimPrefix(stopped.URL(), "http://"))
	stopped.Close()
}

// properties FILE LINE... writes a file whose lines may hold variables.
func (s script) properties(args []string) {
	s.Check(os.WriteFile(s.MkAbs(args[0]), []byte(strings.Join(args[1:], "\n")), 0o600))
}

// python ARGS... runs Python with Confluent's client and protoc, which the first use installs in the
// user's cache folder.
func (s script) python(args []string) {
	const release = "2.17.0"
	cache, err := os.UserCacheDir()
	s.Check(err)
	packages := filepath.Join(cache, "kplan-kafka", "confluent-kafka-"+release)
	s.Check(kafkatest.BuildOnce(packages, embed.FS{}, func(_, out string) *exec.Cmd {
		return exec.Command("python3", "-m", "pip", "install", "--target", out, "confluent-kafka[avro,protobuf,json]=="+release, "grpcio-tools==1.86.1")
	}))
	cmd := exec.CommandContext(s.ctx, "python3", args...)
	cmd.Dir, cmd.Env = s.MkAbs("."), append(os.Environ(), "PYTHONPATH="+packages)
	if output, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%v: %s", err, output)
	}
}
