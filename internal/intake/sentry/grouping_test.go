package sentry_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/grouping"
)

func TestFingerprintsTakeTagsLevelAndLogger(t *testing.T) {
	e := start(t).event(`{"message":"hi","level":"fatal","logger":"cart","tags":{"zone":7},
		"fingerprint":["{{ default }}","{{tags.zone}}","{{ tags.none }}","{{ level }}","{{ logger }}","level"]}`)
	if want := []string{"{{ default }}", "tags.zone=7", "tags.none=", "level=fatal", "logger=cart", "level"}; !slices.Equal(e.Fingerprint, want) {
		t.Errorf("got %q", e.Fingerprint)
	}
}

func TestIssuesOfCapturedEvents(t *testing.T) {
	h := start(t)
	files := captures(t, "sentry-bugsink")
	for name, sent := range files {
		files[name] = "{}\n" + fmt.Sprintf(`{"type":"event","length":%d}`, len(sent)) + "\n" + sent
	}
	maps.Copy(files, captures(t, "sentry-envelopes"))
	var issues []string
	known := map[[16]byte]int{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		h.send(200, envelopeURL, files[name])
		for _, e := range h.Errors() {
			g := grouping.Of("", &e.Fault)
			i, found := known[g.Fingerprint]
			if !found {
				i, known[g.Fingerprint] = len(issues), len(issues)
				issues = append(issues, strings.TrimSpace(fmt.Sprintf("%.60s | %s", g.Title, g.Culprit[max(0, len(g.Culprit)-32):])))
			}
			issues[i] += "\n\t" + name
		}
	}
	if got := strings.Join(issues, "\n"); got != capturedIssues {
		t.Errorf("got\n%s", got)
	}
}

// capturedIssues has the start of each issue's title, the end of its culprit, and its events. It is model-labelled.
const capturedIssues = `hitting API |
	Capture.Message.in.a.transaction.txt
	Capture.Message.txt
RuntimeException: Uncaught Exception from Java. | MainActivity
	application_x_sentry_envelope-1706290053204.txt
Error: Test attachment: attachment.json | /tests/hono-agent/attachment.ts)
	attachments/envelope_with_json.txt
Error: Test attachment: attachment.txt | /tests/hono-agent/attachment.ts)
	attachments/envelope_with_text.txt
[API] Fout tijdens verbinden: "api op geen enkele uri bereik |
	bugsink/111.json
	bugsink/130-w-tuple.json
	bugsink/130.json
ErrorWithContext: Just an error I made up to test the 'conte | .post_process.post_process_group
	bugsink/contexts.json
CrystalPlatform: not actually crystal, simply setting platfo | __main__ in complete_with_both
	bugsink/crystal_platform.json
ExceptionGroup: nested | __main__ in <module>
	bugsink/exception-group.json
CapturedStacktraceFo: 4 kinds of frames |
	bugsink/exception_no_frames.json
	bugsink/exception_null_frames.json
CapturedStacktraceFo: 4 kinds of frames | _init__.py in missing_everything
	bugsink/frames-with-missing-info.json
System.NullReferenceException: Object reference not set to a | WebApp.Pages.IndexModel in OnGet
	bugsink/headers_as_lists.json
	bugsink/weird_ua.json
*errors.errorString: error connecting to job database | main in main
	bugsink/issue-16-go.json
Exception: This is a test exception sent from the Sentry Lar | stCommand::generateTestException
	bugsink/laravel.json
Error during cleanup of <StorageCleanupTodo: StorageCleanupT | /api/{project_pk}/envelope/
	bugsink/logmessage-w-params-dict.json
	bugsink/user-id-as-int.json
Error during cleanup of <StorageCleanupTodo: StorageCleanupT | /api/{project_pk}/envelope/
	bugsink/logmessage-w-params.json
ZeroDivisionError: division by zero | mands.stress_test in print_stats
	bugsink/none-in-context.json
NonsensePlatform: not actually 'nonsense' lang, simply setti | __main__ in complete_with_both
	bugsink/nonsense_platform.json
myMessageIsWronglyAString: event.message should not have bee | ph/conc in NotTheInterestingPart
	bugsink/top-level-logentry-as-str.json
	bugsink/top-level-message-as-str.json
I am the GO SDK and I'm sorry I put a string here |
	bugsink/top-level-message-as-str-no-exception.json
Error getting videos for user xxx; Failed to communicate wit |
	bugsink/top-level-message-no-exception.json
TiktokBusinessException: Failed to communicate with Tiktok A | okBusinessApiImpl in sendRequest
	bugsink/top-level-message.json
Error: Sentry Test Error | dev/mksourcemaps/bundled.min.js)
	bugsink/uglifyjs-minified-sourcemaps-in-bundle-multi-file.json
Error: Sentry Test Error | rcemaps/captureException.min.js)
	bugsink/uglifyjs-minified-sourcemaps-in-bundle.json
VisualshotsCheckoutError: Could not complete payment authori | /checkout/<cart_id>/confirm
	bugsink/visualshots-rich.json
Http failure response for https://localhost:5001/api/package |
	envelope_angular.txt
hello world |
	envelope_binary.bin
Started SentryDemoApplication in 2.652 seconds (process runn | ta.SentryDemoApplication in main
	envelope_java_formatted_message.txt
SyntaxError: Unexpected end of JSON input | s/core/dist/sentry-spotlight.js)
	envelope_javascript.txt
Exception: This will be captured by Sentry | ndex.php in functionFailsForSure
	envelope_php_error.txt
Exception: This is a test exception sent from the Sentry WP  | dmin_Page::generateTestException
	envelope_php_wordpress.txt
Error: Error on API route (POST) | POST /api/error
	envelope_with_nextjs_ansi_escapes.txt
actix_web::pipeline: Error occurred during request handling, | log::__private_api_log
	sentry/actix.json
System.Exception: sync exception | trollers.ValuesController in Get
	sentry/aspnetcore.json
SoftTimeLimitExceeded: SoftTimeLimitExceeded() | sentry.tasks.store.process_event
	sentry/custom-fingerprint-int.json
SoftTimeLimitExceeded: SoftTimeLimitExceeded() | sentry.tasks.store.process_event
	sentry/custom-fingerprint.json
LifecycleException: Failed to start component [Connector[HTT | ntry.example.Application in main
	sentry/java-chained.json
ArithmeticException: / by zero | ntry.example.Application in home
	sentry/java-minimal.json
Error: Wed Apr 17 22:31:45 2019: foobar.bazblafasel@example. | criptComplete(webpack/bootstrap)
	sentry/javascript-exception-fallback-to-message-whistles.json
Error: Loading chunk 158 failed. | criptComplete(webpack/bootstrap)
	sentry/javascript-exception-fallback-to-message.json
event |
	sentry/javascript-message.json
Error: bad | Object.aha(/tmp/test.html)
	sentry/javascript-xbrowser-chrome.json
	sentry/javascript-xbrowser-edge.json
	sentry/javascript-xbrowser-firefox.json
	sentry/javascript-xbrowser-http-chrome.json
	sentry/javascript-xbrowser-http-edge.json
	sentry/javascript-xbrowser-http-firefox.json
	sentry/javascript-xbrowser-http-safari.json
	sentry/javascript-xbrowser-safari.json
Exception: LARAVEL TEST | /
	sentry/laravel-anonymous.json
Exception: LARAVEL TEST | /
	sentry/laravel.json
NS_ERROR_NOT_INITIALIZED | f56fd1435/sentry/dist/vendor.js)
	sentry/minified-javascript.json
Error: bla | d.eventFromException(backend.ts)
	sentry/node-exception-weird.json
HTTPError: 429 Client Error: Too Many Requests for url: http | .post_process.post_process_group
	sentry/python-http-error.json
NullReferenceException: Object reference not set to an insta | .cs in SampleScript.ThrowNull ()
	sentry/unity.json`
