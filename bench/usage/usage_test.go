package usage

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestMeasureDiskLeavesOutBallastAndReplacedParts(t *testing.T) {
	dir := t.TempDir()
	for path, size := range map[string]int{
		"ballast":                           5000,
		"control.db":                        1,
		"logs/20260301_1_2_1/data.bin":      2,
		"logs/20260301_3_3_0/data.bin":      4,
		"logs/20260302_2_2_0/data.bin":      8,
		"other/20260301_1_1_0/data.bin":     16,
		"logs/20260301_1_1_0/data.bin":      100,
		"logs/20260301_2_2_0/p.proj/at.bin": 200,
	} {
		path = filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := MeasureDisk(dir); err != nil || got != (Disk{Data: 31, Replaced: 300}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTreeHoldsChildrenAndNoticesTheirEnd(t *testing.T) {
	child := exec.Command("sleep", "60")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	tree, err := NewTree([]int{os.Getpid()})
	_, _ = child.Process.Kill(), child.Wait()
	if err != nil || len(tree) != 2 || tree[1].PID != child.Process.Pid {
		t.Fatalf("got %v, %v", tree, err)
	}
	if seconds, err := tree.CPUSeconds(); err == nil {
		t.Errorf("measured %g s though a process had ended", seconds)
	}
}
