package kafkatest

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed java
var sources embed.FS

// shortLived suits a JVM that should start fast and stay small.
var shortLived = []string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"}

// Version returns the Kafka release that KPLAN_KAFKA names, such as "4.4.0".
// It is empty when tests on real Kafka should be skipped.
func Version() string { return os.Getenv("KPLAN_KAFKA") }

// BeforeKafka4 reports whether the tests run on a release that has only classic groups, and no group configs.
func BeforeKafka4() bool { return Version() != "" && Version() < "4" }

// Classpath returns the Java class path of a Kafka release and of this package's own classes.
// The first call fetches the release into the user's cache folder.
func Classpath(version string) (string, error) {
	if version == "" {
		return "", fmt.Errorf("no Kafka release is chosen: set KPLAN_KAFKA, for example to 4.4.0")
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	release := filepath.Join(cache, "kplan-kafka", version)
	err = BuildOnce(release, sources, func(src, out string) *exec.Cmd {
		return exec.Command("mvn", "-q", "-B", "-f", filepath.Join(src, "java", "pom.xml"), "enforcer:enforce", "dependency:copy-dependencies",
			"-Dkafka.version="+version, "-DincludeScope=runtime",
			"-DexcludeArtifactIds=slf4j-reload4j,slf4j-log4j12", "-DoutputDirectory="+out)
	})
	if err != nil {
		return "", fmt.Errorf("fetching Kafka %s with Maven: %w", version, err)
	}

	jars := filepath.Join(release, "*")
	digest, err := Digest(sources)
	if err != nil {
		return "", err
	}
	classes := filepath.Join(release, "classes-"+digest)
	err = BuildOnce(classes, sources, func(src, out string) *exec.Cmd {
		cmd := exec.Command("javac", "--release", "25", "-cp", jars, "-d", out, "Application.java", "Host.java", "Policy.java", "Tether.java")
		cmd.Dir = filepath.Join(src, "java")
		return cmd
	})
	if err != nil {
		return "", fmt.Errorf("compiling the Java application: %w", err)
	}
	return classes + string(os.PathListSeparator) + jars, nil
}

// BuildOnce fills dir, unless it exists, by a command that reads a copy of sources from src and writes to out.
// The folder appears whole or not at all, so test binaries may race for it.
func BuildOnce(dir string, sources fs.FS, command func(src, out string) *exec.Cmd) error {
	if exists(dir) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), "building-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	out := filepath.Join(work, "out")
	if err := os.CopyFS(work, sources); err != nil {
		return err
	}
	if output, err := command(work, out).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	if err := os.Rename(out, dir); err != nil && !exists(dir) {
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Digest names the contents of some sources, for the folder that is built from them.
func Digest(sources fs.FS) (string, error) {
	hash := sha256.New()
	err := fs.WalkDir(sources, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(sources, path)
		hash.Write(text)
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)[:6]), err
}

var toolClasses = map[string]string{
	"acls":            "org.apache.kafka.tools.AclCommand",
	"configs":         "org.apache.kafka.tools.ConfigCommand",
	"consumer-groups": "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
	"share-groups":    "org.apache.kafka.tools.consumer.group.ShareGroupCommand",
	"streams-groups":  "org.apache.kafka.tools.streams.StreamsGroupCommand",
	"topics":          "org.apache.kafka.tools.TopicCommand",
}

// Tool returns a command that runs one of the release's own tools: consumer-groups, share-groups,
// streams-groups, configs, topics, acls, or a class name. The caller passes --bootstrap-server.
func (c *Cluster) Tool(ctx context.Context, name string, args ...string) *exec.Cmd {
	class, known := toolClasses[name]
	switch {
	case !known:
		class = name
	case c.usesZooKeeper(), name == "configs" && c.version < "4":
		// The tools moved from this package one by one.
		class = "kafka.admin" + class[strings.LastIndex(class, "."):]
	}
	return java(ctx, shortLived, c.classpath, class, args...)
}

func java(ctx context.Context, options []string, classpath, class string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "java", options...)
	cmd.Args = append(append(cmd.Args, "-cp", classpath, class), args...)
	return cmd
}
