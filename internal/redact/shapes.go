package redact

// shape describes keys that can be told by their looks alone.
type shape struct {
	before   int // how many body bytes precede the marker
	marker   pattern
	body     *byteSet
	min, max int  // of the body after the marker; a max of zero is no limit
	public   bool // the marker is no part of the secret
	common   bool // the marker also begins ordinary names, so the body must look random
}

var (
	awsKeyBytes      = setOf(upperChars + digitChars)
	entraSecretBytes = setOf(alphanumericChars + "_-.~")
	webhookBytes     = setOf(alphanumericChars + "_-/")
)

var shapes = [...]shape{
	{marker: patternOf("pl[ktslmq]_"), body: alphanumerics, min: 40}, // Plimsoll

	{marker: patternOf("A[KS]IA"), body: awsKeyBytes, min: 16, max: 16},                // AWS
	{marker: patternOf("ABSK"), body: base64Bytes, min: 100},                           // AWS Bedrock
	{marker: patternOf("AIza"), body: base64URL, min: 35, max: 35},                     // Google
	{marker: patternOf("ya29."), body: nameBytes, min: 20},                             // Google OAuth
	{marker: patternOf("GOCSPX-"), body: base64URL, min: 20},                           // Google OAuth
	{before: 3, marker: patternOf("[78]Q~"), body: entraSecretBytes, min: 31, max: 35}, // Microsoft Entra
	{before: 52, marker: patternOf("JQQJ9"), body: base64Bytes, min: 27, max: 31},      // Azure AI, DevOps
	{before: 76, marker: patternOf("+ASt"), body: base64Bytes, min: 8, max: 8},         // Azure Storage
	{marker: patternOf("do[por]_v1_"), body: hexDigits, min: 64},                       // DigitalOcean
	{marker: patternOf("dapi"), body: hexDigits, min: 32, max: 32},                     // Databricks
	{marker: patternOf("hv[sb]."), body: base64URL, min: 24, common: true},             // Vault
	{marker: patternOf("AGE-SECRET-KEY-"), body: awsKeyBytes, min: 50},                 // age

	{marker: patternOf("gh[pousr]_"), body: alphanumerics, min: 30},                // GitHub
	{marker: patternOf("github_pat_"), body: base64URL, min: 30, common: true},     // GitHub
	{marker: patternOf("glp[at]t-"), body: nameBytes, min: 20},                     // GitLab
	{marker: patternOf("gl[dr]t-"), body: nameBytes, min: 20, common: true},        // GitLab
	{marker: patternOf("glsa_"), body: base64URL, min: 32},                         // Grafana
	{marker: patternOf("npm_"), body: alphanumerics, min: 36},                      // npm
	{marker: patternOf("pypi-AgE"), body: base64URL, min: 50},                      // PyPI
	{marker: patternOf("dckr_pat_"), body: base64URL, min: 20},                     // Docker
	{marker: patternOf("ATATT3"), body: setOf(alphanumericChars + "_-="), min: 50}, // Atlassian

	{marker: patternOf("xox[abeprs]-"), body: base64URL, min: 16},                         // Slack
	{marker: patternOf("xapp-1-"), body: base64URL, min: 20},                              // Slack
	{marker: patternOf("slack.com/services/"), body: webhookBytes, min: 40, public: true}, // Slack
	{marker: patternOf("[sr]k_[lt][ie][vs][et]_"), body: alphanumerics, min: 16},          // Stripe
	{marker: patternOf("whsec_"), body: base64Bytes, min: 24},                             // Stripe
	{marker: patternOf("SG."), body: nameBytes, min: 66, max: 67, common: true},           // SendGrid
	{marker: patternOf("shp[acps][ast]_"), body: hexDigits, min: 32},                      // Shopify

	{marker: patternOf("sk-"), body: base64URL, min: 20, common: true}, // OpenAI, Anthropic, OpenRouter, DeepSeek
	{marker: patternOf("hf_"), body: alphanumerics, min: 30},           // Hugging Face
	{marker: patternOf("gsk_"), body: alphanumerics, min: 32},          // Groq
	{marker: patternOf("xai-"), body: alphanumerics, min: 40},          // xAI
	{marker: patternOf("pplx-"), body: alphanumerics, min: 40},         // Perplexity
	{marker: patternOf("r8_"), body: alphanumerics, min: 37},           // Replicate
	{marker: patternOf("nvapi-"), body: base64URL, min: 60},            // NVIDIA
	{marker: patternOf("lsv2_[ps][tk]_"), body: base64URL, min: 32},    // LangSmith
}

func (m *masker) maskShape(s *shape, marker int) {
	start, body := marker-s.before, marker+len(s.marker)
	if start < 0 || !s.marker.begins(m.text[marker:]) || !m.startsWord(start) || !s.body.all(m.text[start:marker]) {
		return
	}
	sample := m.text[body:s.body.skip(m.near(body), body)]
	if len(sample) < s.min || s.max > 0 && len(sample) > s.max || s.common && !looksRandom(sample) {
		return
	}
	end := s.body.skip(m.text, body)
	if m.text[end-1] == '.' {
		end-- // a full stop
	}
	if s.public {
		start = body
	}
	m.mask(start, end)
}

// looksRandom tells a key from words joined by dashes or underscores.
func looksRandom(body []byte) bool {
	for i := 0; i < len(body); i++ {
		end := alphanumerics.skip(body, i)
		part := body[i:end]
		if len(part) >= 20 || len(part) >= 10 && uppers.any(part) && lowers.any(part) && digits.any(part) {
			return true
		}
		i = end
	}
	return false
}

// maskJWT masks three to five parts joined by dots, the first of them a JSON object in base64.
func (m *masker) maskJWT(start int) {
	if start < m.jwtEnd || !hasPrefix(m.text[start:], "eyJ") || !m.startsWord(start) {
		return
	}
	m.jwtEnd = base64URL.skip(m.text, start)
	if m.jwtEnd-start < len("eyJhbGciOiJ9") {
		return
	}
	// An encrypted token has five parts, of which the second may be empty.
	end, parts, maxParts := m.jwtEnd, 1, 5
	if hasPrefix(m.text[end:], ".eyJ") {
		maxParts = 3
	}
	for ; parts < maxParts && m.at(end) == '.' && (parts < 3 || base64URL[m.at(end+1)]); parts++ {
		end = base64URL.skip(m.text, end+1)
	}
	if parts >= 3 || maxParts == 3 { // also a token that was cut short
		m.mask(start, end)
	}
}
