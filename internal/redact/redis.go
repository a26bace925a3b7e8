package redact

import "bytes"

var (
	// What a command with a password, or a pipeline that has one, begins with.
	redisOpeners = wordsOf("auth hello migrate config acl client multi")
	// The words after which a command has credentials.
	redisCredentials = map[string][]string{
		"auth":    {"auth "},
		"hello ":  {" auth "},
		"migrate": {" auth ", " auth2 "},
		"config ": {" requirepass ", " masterauth "},
		"acl ":    {" >", " <"},
	}
	hiddenArguments = setOf("? ")
)

// maskRedis masks the credentials in a statement that is Redis commands, one to a line. Clients write
// arguments unquoted, so the rest of the line goes.
func maskRedis(text []byte, scratch *[]byte) []byte {
	if !redisOpeners.has(text[:letters.skip(text, 0)]) {
		return text
	}
	base, start := len(*scratch), 0
	m := masker{text: text, scratch: scratch}
	for line := range bytes.Lines(text) {
		command := bytes.TrimRight(line, "\r\n")
		if at := credentialsIn(command); !hiddenArguments.all(command[at:]) && !bytes.HasSuffix(command, []byte(" other arguments]")) {
			m.mask(start+at, start+len(command))
		}
		start += len(line)
	}
	if m.copied == 0 {
		return text
	}
	m.copyUpTo(len(text))
	return (*scratch)[base:len(*scratch):len(*scratch)]
}

// credentialsIn returns where the credentials of a command begin, or else its length.
func credentialsIn(command []byte) int {
	for name, words := range redisCredentials {
		for i := 0; hasPrefixFold(command, name) && i < len(command); i++ {
			if length := prefixLength(command[i:], words...); length > 0 {
				return i + length
			}
		}
	}
	return len(command)
}
