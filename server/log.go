package server

import (
	"cmp"
	"os"
	"path/filepath"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"goalpost/internal/config"
)

// maxLogBytes is the size at which the log is set aside as goalpost.log.old.
const maxLogBytes = 5 << 20

// newLog returns a logger of warnings and errors, or of the level that GOALPOST_LOG names.
func (p Process) newLog() *zap.Logger {
	getenv := config.Getenv(p.Environ)
	home, err := config.Home(getenv)
	if err != nil {
		return zap.NewNop()
	}
	level := zapcore.WarnLevel
	badLevel := level.Set(cmp.Or(getenv("GOALPOST_LOG"), "warn"))
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.ISO8601TimeEncoder
	file := zapcore.Lock(zapcore.AddSync(logFile(filepath.Join(home, "goalpost.log"))))
	core := zapcore.NewCore(zapcore.NewJSONEncoder(encoding), file, level)
	log := zap.New(core, zap.ErrorOutput(file)).With(zap.Int("pid", os.Getpid()))
	if badLevel != nil {
		log.Warn("GOALPOST_LOG must be debug, info, warn or error", zap.Error(badLevel))
	}
	return log
}

// logFile is a path that is opened for each entry, so that most runs never touch it and any process may set it aside.
type logFile string

func (l logFile) Write(entry []byte) (int, error) {
	path := string(l)
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(path, path+".old") // the next entry tries again
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.Write(entry)
}
