package redact

import (
	"bytes"
	"strings"
)

// Rule is what an attribute's name says about its value.
type Rule uint8

const (
	plain      Rule = iota // says nothing: the value is searched like any text
	qualifier              // says nothing by itself, like value; in an object, the object's name decides
	identifier             // an id or a measure, even if it passes for a card number
	statement              // a database's, which may be a Redis command
	card                   // a card number if valid, even as a number

	// The rest name secrets, with rising certainty. isSecret says what each lets stand.
	signature
	ambiguous
	member // of a group such as secrets or tokens
	token
	cookie
	authorization
	secret
	passwordOrDirectory
	password
)

// NamesSecret reports whether the name is that of a secret.
func (r Rule) NamesSecret() bool { return r >= signature }

// namePatterns lists how names end, in lower case and without separators. A pattern begins at a word
// of the name, or anywhere if it starts with *. The longest that fits decides.
var namePatterns = map[Rule]string{
	password: `*password *passwd *passphrase passcode *passwordhash passworddigest cvv cvc
		dbpass userpass adminpass rootpass smtppass mailpass ftppass sshpass authpass keypass storepass
		mysqlpass pgpass postgrespass databasepass redispass defaultpass requirepass masterauth`,
	passwordOrDirectory: `*pwd`,
	secret: `*secret *secretkey secretkeybase *apikey *accesskey *privatekey privkey signingkey encryptionkey
		masterkey accountkey sharedkey licensekey subscriptionkey functionskey authkey appkey applicationkey
		ingestkey hmackey jwtkey adminkey servicerolekey clientkeydata amzsignature googsignature`,
	authorization: `*authorization authheader`,
	cookie:        `*cookie cookies`,
	token:         `*token passwords apikeys accesstokens refreshtokens basicauth`,
	ambiguous:     `pass auth credential credentials creds secrets`,
	signature:     `sig signature`,
	card:          `*card cards *cardnumber *cardnum cardno cardnumbers ccnumber ccnum cc pan primaryaccountnumber`,
	statement:     `dbstatement dbquerytext`,
	identifier: `id ids uuid guid traceid spanid orderid userid requestid hash checksum imei iccid sku ean isbn gtin
		barcode serial serialnumber order orders ordernumber orderno invoice invoices invoicenumber tracking
		trackingnumber timestamp ts time nano nanos ns micros offset seq sequence sequencenumber seed bytes size count`,
	plain: `*pagetoken nexttoken pagingtoken paginationtoken continuationtoken continuetoken cursortoken
		synctoken resumetoken forwardtoken backwardtoken cancellationtoken canceltoken idempotencytoken fencingtoken
		firsttoken pertoken maxtoken inputtoken outputtoken eostoken bostoken padtoken unktoken stoptoken
		unexpectedtoken publickeytoken nopasswd nopassword haspassword magiccookie`,
}

// Words at the end of a name that leave its meaning as it is, as do digits.
var qualifiers = wordsOf(`value values val string str header raw plain plaintext text b base hex
	old new current confirm confirmation repeat again prod production staging dev`)

// A key that is named after one of these is a secret, unlike a cache's or a table's.
var providers = wordsOf(`openai anthropic claude gemini mistral cohere groq xai deepseek openrouter perplexity togetherai
	fireworks huggingface hf replicate elevenlabs deepgram voyage langsmith pinecone aws azure gcp google googlemaps
	cloudflare digitalocean heroku firebase supabase github gitlab slack stripe paypal twilio sendgrid mailgun
	mailchimp postmark resend algolia mapbox datadog newrelic honeycomb pagerduty opsgenie`)

// Words at the end of a member's name that describe its group, as in credentials.type.
var descriptions = wordsOf(`type kind name names namespace path file dir url uri provider source backend method model
	user username email region scope scopes version status state error reason at expiry expiration ttl unit enabled`)

// Only the end of a name decides, and no pattern with its qualifiers is longer.
const maxNameLength = 64

type namePattern struct {
	ending  string
	midWord bool
	rule    Rule
}

var patternsByLastByte = indexNamePatterns()

func indexNamePatterns() (index [256][]namePattern) {
	for rule, list := range namePatterns {
		for source := range strings.FieldsSeq(list) {
			ending, midWord := strings.CutPrefix(source, "*")
			last := ending[len(ending)-1]
			index[last] = append(index[last], namePattern{ending, midWord, rule})
		}
	}
	return index
}

// RuleFor returns the rule for an attribute's name, in any spelling. Callers should cache it.
func RuleFor(key []byte) Rule {
	key = key[max(0, len(key)-maxNameLength):]
	var buffer [maxNameLength]byte
	name, wordStarts := compactName(buffer[:0], key)
	for end := len(name); end > 0; {
		if rule, found := ruleForEnding(name[:end], wordStarts); found {
			return rule
		}
		if isProviderKey(name[:end], wordStarts) {
			return secret
		}
		start := end - 1
		for wordStarts>>start&1 == 0 {
			start--
		}
		if !qualifiers[string(name[start:end])] {
			return ruleForParent(key, name[start:end])
		}
		end = start
	}
	return qualifier
}

func isProviderKey(name []byte, wordStarts uint64) bool {
	owner, isKey := bytes.CutSuffix(name, []byte("key"))
	for start := 0; isKey && start < len(owner); start++ {
		if wordStarts>>start&1 != 0 && providers[string(owner[start:])] {
			return true
		}
	}
	return false
}

// ruleForParent covers a flattened object of cookies or secrets, whose members can have any name.
func ruleForParent(key, lastWord []byte) Rule {
	dot := bytes.LastIndexByte(key, '.')
	parentIs := func(word string) bool { return dot >= len(word) && hasPrefixFold(key[dot-len(word):], word) }
	switch {
	case parentIs("cookies"):
		return token
	case parentIs("secrets"), parentIs("credentials"), parentIs("tokens"):
		if letters.any(key[dot:]) && !descriptions.has(lastWord) {
			return member
		}
	}
	return plain
}

// compactName appends key's letters in lower case, and sets a bit for each that begins a word.
func compactName(name, key []byte) (_ []byte, wordStarts uint64) {
	for i, c := range key {
		if !letters[c] {
			continue
		}
		previous, next := byteAt(key, i-1), byteAt(key, i+1)
		isPlural := next == 's' && !lowers[byteAt(key, i+2)] // as in orderIDs
		if !letters[previous] || uppers[c] && (lowers[previous] || lowers[next] && !isPlural) {
			wordStarts |= 1 << len(name)
		}
		name = append(name, toLower(c))
	}
	return name, wordStarts
}

func ruleForEnding(name []byte, wordStarts uint64) (rule Rule, found bool) {
	longest := 0
	for _, p := range patternsByLastByte[name[len(name)-1]] {
		start := len(name) - len(p.ending)
		if start >= 0 && len(p.ending) > longest && (p.midWord || wordStarts>>start&1 != 0) && string(name[start:]) == p.ending {
			rule, longest = p.rule, len(p.ending)
		}
	}
	return rule, longest > 0
}
