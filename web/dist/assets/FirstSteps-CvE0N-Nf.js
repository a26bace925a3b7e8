import{t as a}from"./circle-check-D8RvmXdf.js";import{$i as e,$n as c,Ji as u,Ki as i,Qi as t,Ti as o,Un as s,Zi as n,_i as l,ea as r,er as d,gi as f,gn as p,hi as m,ir as h,li as g,or as _,qn as v,rr as y,sr as b,xi as x}from"./index-Bdl_NAl2.js";import{t as S}from"./key-round-BXhGl4et.js";import{t as C}from"./triangle-exclamation-point-6f03YEEh.js";import{t as ee}from"./Section-B5u4lAb7.js";import{n as w,t as T}from"./intake-BcfTNTlW.js";var E={name:`circle-dashed`,size:24,node:[[`path`,{d:`M10.1 2.182a10 10 0 0 1 3.8 0`,key:`5ilxe3`}],[`path`,{d:`M13.9 21.818a10 10 0 0 1-3.8 0`,key:`11zvb9`}],[`path`,{d:`M17.609 3.721a10 10 0 0 1 2.69 2.7`,key:`1iw5b2`}],[`path`,{d:`M2.182 13.9a10 10 0 0 1 0-3.8`,key:`c0bmvh`}],[`path`,{d:`M20.279 17.609a10 10 0 0 1-2.7 2.69`,key:`1ruxm7`}],[`path`,{d:`M21.818 10.1a10 10 0 0 1 0 3.8`,key:`qkgqxc`}],[`path`,{d:`M3.721 6.391a10 10 0 0 1 2.7-2.69`,key:`1mcia2`}],[`path`,{d:`M6.391 20.279a10 10 0 0 1-2.69-2.7`,key:`1fvljs`}]]};E.node;var D=g(E),O=r(t(),1),k={event:{title:`Send an event`,lead:`Tell a customer what happened. Give your logs and spans the same correlation_id, and it leads to them.`,code:{curl:(e,t)=>`curl ${e}/ingest/activity \\
  -H 'Authorization: Bearer ${t}' \\
  -d '{"service":"my-app","customer":"acme","type":"delivery","message":"Order 1042 was not delivered",
  "outcome":"failed","failure_category":"table_missing","correlation_id":"req_1042",
  "latency_ms":340,"stages":{"queue":20,"database":300}}'`,Go:(e,t)=>`import "github.com/plimsoll/plimsoll/sdk/activity"

events, err := activity.NewEmitter(activity.Config{URL: "${e}", Key: "${t}", Service: "my-app"})
defer events.Close(shutdownCtx)

events.Emit(ctx, activity.Event{Customer: "acme", Type: "delivery", Outcome: activity.Failed, FailureCategory: "table_missing"})`}},token:{title:`Mint a token`,lead:`Your server mints a token for the customer who is signed in, with a minting credential from Settings. The reply's url is their page. If your events have an environment, give that too.`,code:{curl:(e,t,n)=>`curl -X POST ${e}/api/v1/projects/${n}/customers/acme/tokens \\
  -H 'Authorization: Bearer YOUR_MINTING_CREDENTIAL'`,Go:(e,t,n)=>`minter, err := activity.NewMinter(activity.MinterConfig{URL: "${e}", Project: ${n}, Credential: "YOUR_MINTING_CREDENTIAL"})

// customerOf returns the customer whom your own session names, or "" for a stranger.
mux.Handle("GET /activity-token", minter.Handler(customerOf))`}},tag:{title:`Embed the page`,lead:`Put this where the page should be, and allow your site's origin in Settings. data-token-url is your own route, which answers with a token as it was minted.`,code:(e,t,n)=>`<script src="${e}/customer/embed.js" data-project="${n}" data-token-url="/activity-token"><\/script>`}},A=(e,t,n)=>({title:e,lead:`If the program already uses Sentry's SDK, change only its DSN. Otherwise: ${t}`,code:(e,t)=>n(t)}),j=(e,t)=>A(e,`npm install ${t}`,e=>`import * as Sentry from "${t}";

Sentry.init({ dsn: "${e}", release: "my-app@1.0.0" });
Sentry.captureException(new Error("It works"));`),M={curl:{title:`curl`,lead:`Send one error from a terminal, as Sentry's SDKs do.`,code:function(e,t){let{username:n=`KEY`,pathname:r=`/PROJECT`}=URL.canParse(t)?new URL(t):{};return`curl '${e}/api${r}/store/?sentry_key=${n}' \\
  -H 'Content-Type: application/json' \\
  -d '{"exception":{"values":[{"type":"Greeting","value":"It works"}]}}'`}},browser:j(`Browser`,`@sentry/browser`),node:j(`Node.js`,`@sentry/node`),python:A(`Python`,`pip install sentry-sdk`,e=>`import sentry_sdk

sentry_sdk.init(dsn="${e}", release="my-app@1.0.0")
sentry_sdk.capture_exception(RuntimeError("It works"))`),go:A(`Go`,`go get github.com/getsentry/sentry-go`,e=>`err := sentry.Init(sentry.ClientOptions{Dsn: "${e}", Release: "my-app@1.0.0"})
if err != nil {
	log.Fatal(err)
}
defer sentry.Flush(2 * time.Second)
sentry.CaptureException(errors.New("it works"))`),other:{title:`Other SDKs`,lead:`Most of Sentry's server SDKs read these. OpenTelemetry needs no DSN: the exceptions in its spans and logs become issues.`,code:(e,t)=>`export SENTRY_DSN=${t}
export SENTRY_RELEASE=my-app@1.0.0
export SENTRY_ENVIRONMENT=production`}},N=e=>new URL(e).port||(e.startsWith(`https:`)?`443`:`80`),P=e=>new URL(e).port?e:`${e}:${N(e)}`,F=e=>(t,n)=>`export OTEL_SERVICE_NAME=my-app
export OTEL_${e}_EXPORTER=otlp
export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf
export OTEL_EXPORTER_OTLP_ENDPOINT=${t}
export OTEL_EXPORTER_OTLP_HEADERS='Authorization=Bearer%20${n}'`,I=e=>({title:`Collector`,lead:`Add this exporter to an OpenTelemetry Collector, and name it in the ${e} pipeline. Older ones call it otlphttp.`,code:(t,n)=>`exporters:
  otlp_http/plimsoll:
    endpoint: ${t}
    headers:
      Authorization: Bearer ${n}

service:
  pipelines:
    ${e}:
      receivers: [otlp]
      exporters: [otlp_http/plimsoll]`}),L={curl:{title:`curl`,lead:`Send one line from a terminal. The same address takes JSON lines, a JSON array or plain text.`,code:(e,t)=>`curl ${e}/ingest/logs \\
  -H 'Authorization: Bearer ${t}' \\
  -d '{"service":"my-app","level":"info","message":"Hello from curl"}'`},sdk:{title:`OpenTelemetry SDK`,lead:`Set these for a program in any language that sends its logs through an OpenTelemetry SDK.`,code:F(`LOGS`)},collector:I(`logs`),vector:{title:`Vector`,lead:`Add this sink to Vector, with your own sources as its inputs.`,code:(e,t)=>`sinks:
  plimsoll:
    type: http
    inputs: [my_source]
    uri: ${e}/ingest/logs
    compression: zstd
    encoding:
      codec: json
    auth:
      strategy: bearer
      token: ${t}`},filebeat:{title:`Filebeat`,lead:`Filebeat has one output, so to go on writing to Elasticsearch too, run a second one with its own path.data.`,code:(e,t)=>`output.elasticsearch:
  hosts: ["${P(e)}/elasticsearch"]
  api_key: "plimsoll:${t}"
  allow_older_versions: true`},logstash:{title:`Logstash`,lead:`Add this output beside the one that you have.`,code:(e,t)=>`output {
  elasticsearch {
    hosts    => ["${P(e)}/elasticsearch"]
    user     => "plimsoll"
    password => "${t}"
  }
}`},fluentBit:{title:`Fluent Bit`,lead:`Add this output beside the one that you have.`,code:(e,t)=>`[OUTPUT]
    Name               es
    Match              *
    Host               ${new URL(e).hostname}
    Port               ${N(e)}
    tls                ${e.startsWith(`https:`)?`On`:`Off`}
    Path               /elasticsearch
    HTTP_User          plimsoll
    HTTP_Passwd        ${t}
    Suppress_Type_Name On
    Retry_Limit        no_limits`},loki:{title:`Loki`,lead:`Any Loki client takes this address and token. In Alloy, add loki.write.plimsoll.receiver to a forward_to list.`,code:(e,t)=>`loki.write "plimsoll" {
  endpoint {
    url          = "${e}/loki/api/v1/push"
    bearer_token = "${t}"
  }
}`},file:{title:`A log file`,lead:`Import JSON lines or plain text with the same binary that runs the server.`,code:(e,t)=>`export PLIMSOLL_URL=${e}
export PLIMSOLL_INGEST_KEY=${t}
plimsoll import --service my-app app.log`}},R=(e,t=``)=>`Change the base URL. Your own ${e} key passes through, and is never stored. The other headers are optional tags. ${t}`,z=e=>[[`X-Plimsoll-Key`,e],[`X-Plimsoll-Prompt`,`greeting`],[`X-Plimsoll-Customer`,`acme`]],B=e=>[...z(e),[`Content-Type`,`application/json`]].map(([e,t])=>`  -H '${e}: ${t}' \\`).join(`
`),V=(e,t,n)=>`{
${z(e).map(([e,r])=>`${t}${n}"${e}": "${r}",
`).join(``)}${t}}`,H=`[{"role": "user", "content": "Hello"}]`,U=(e,t,n,r)=>`from ${e} import ${t}

client = ${t}(
    base_url="${n}",
    default_headers=${V(r,`    `,`    `)},
)`,W=(e,t,n,r)=>`import ${t} from "${e}";

const client = new ${t}({
  baseURL: "${n}",
  defaultHeaders: ${V(r,`  `,`  `)},
});`,G={openai:{title:`OpenAI`,lead:R(`OpenAI`,`For a compatible server, add it as a provider in Settings.`),code:{curl:(e,t)=>`curl ${e}/llm/openai/v1/chat/completions \\
  -H "Authorization: Bearer $OPENAI_API_KEY" \\
${B(t)}
  -d '{"model": "gpt-5-mini", "messages": ${H}}'`,Python:(e,t)=>`${U(`openai`,`OpenAI`,`${e}/llm/openai/v1`,t)}
print(client.responses.create(model="gpt-5-mini", input="Hello").output_text)`,"Node.js":(e,t)=>`${W(`openai`,`OpenAI`,`${e}/llm/openai/v1`,t)}
const reply = await client.responses.create({ model: "gpt-5-mini", input: "Hello" });
console.log(reply.output_text);`}},anthropic:{title:`Anthropic`,lead:R(`Anthropic`),code:{curl:(e,t)=>`curl ${e}/llm/anthropic/v1/messages \\
  -H "x-api-key: $ANTHROPIC_API_KEY" \\
  -H 'anthropic-version: 2023-06-01' \\
${B(t)}
  -d '{"model": "claude-haiku-4-5", "max_tokens": 100, "messages": ${H}}'`,Python:(e,t)=>`${U(`anthropic`,`Anthropic`,`${e}/llm/anthropic`,t)}
messages = ${H}
print(client.messages.create(model="claude-haiku-4-5", max_tokens=100, messages=messages).content)`,"Node.js":(e,t)=>`${W(`@anthropic-ai/sdk`,`Anthropic`,`${e}/llm/anthropic`,t)}
const messages = [{ role: "user", content: "Hello" }];
const reply = await client.messages.create({ model: "claude-haiku-4-5", max_tokens: 100, messages });
console.log(reply.content);`}},gemini:{title:`Gemini`,lead:R(`Gemini`),code:{curl:(e,t)=>`curl ${e}/llm/gemini/v1beta/models/gemini-2.5-flash:generateContent \\
  -H "x-goog-api-key: $GEMINI_API_KEY" \\
${B(t)}
  -d '{"contents": [{"parts": [{"text": "Hello"}]}]}'`,Python:(e,t)=>`from google import genai

client = genai.Client(http_options={
    "base_url": "${e}/llm/gemini",
    "headers": ${V(t,`    `,`    `)},
})
print(client.models.generate_content(model="gemini-2.5-flash", contents="Hello").text)`,"Node.js":(e,t)=>`import { GoogleGenAI } from "@google/genai";

const client = new GoogleGenAI({
  httpOptions: {
    baseUrl: "${e}/llm/gemini",
    headers: ${V(t,`    `,`  `)},
  },
});
const reply = await client.models.generateContent({ model: "gemini-2.5-flash", contents: "Hello" });
console.log(reply.text);`}},sdk:{title:`OpenTelemetry`,lead:`Set these for a program with OpenTelemetry's GenAI instrumentation, OpenInference, OpenLLMetry or the Vercel AI SDK. Its spans become calls, with no proxy. OpenTelemetry's own records what was said only if the last is set.`,code:(e,t)=>`${F(`TRACES`)(e,t)}
export OTEL_LOGS_EXPORTER=otlp
export OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true`}},K={curl:{title:`curl`,lead:`Send one value of a gauge from a terminal, as OTLP in JSON.`,code:(e,t)=>`curl ${e}/v1/metrics \\
  -H 'Authorization: Bearer ${t}' \\
  -H 'Content-Type: application/json' \\
  -d '{"resourceMetrics":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"my-app"}}]},
  "scopeMetrics":[{"metrics":[{"name":"queue.depth","description":"Jobs that wait",
  "gauge":{"dataPoints":[{"asInt":"7","timeUnixNano":"'$(($(date +%s) - 60))'000000000"}]}}]}]}]}'`},sdk:{title:`OpenTelemetry SDK`,lead:`Set these for a program in any language that is instrumented with OpenTelemetry. It sends once a minute.`,code:F(`METRICS`)},collector:I(`metrics`),prometheus:{title:`Prometheus`,lead:`Add this to prometheus.yml. Prometheus goes on keeping its own copy, and sends each sample here too.`,code:(e,t)=>`remote_write:
  - url: ${e}/prometheus/api/v1/write
    authorization:
      credentials: ${t}
    queue_config:
      retry_on_http_429: true`},alloy:{title:`Alloy`,lead:`Add this to Alloy, and prometheus.remote_write.plimsoll.receiver to a forward_to list.`,code:(e,t)=>`prometheus.remote_write "plimsoll" {
  endpoint {
    url          = "${e}/prometheus/api/v1/write"
    bearer_token = "${t}"
  }
}`}},q={curl:{title:`curl`,lead:`Send one span from a terminal, as OTLP in JSON.`,code:(e,t)=>`now=$(date +%s)
curl ${e}/v1/traces \\
  -H 'Authorization: Bearer ${t}' \\
  -H 'Content-Type: application/json' \\
  -d '{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"my-app"}}]},
  "scopeSpans":[{"spans":[{"name":"GET /hello","kind":2,
  "traceId":"'$(printf %032x $now)'","spanId":"0000000000000001",
  "startTimeUnixNano":"'$((now - 1))'000000000","endTimeUnixNano":"'$((now - 1))'120000000"}]}]}]}'`},sdk:{title:`OpenTelemetry SDK`,lead:`Set these for a program in any language that is instrumented with OpenTelemetry.`,code:F(`TRACES`)},collector:I(`traces`)},J=e({FirstSteps:()=>Z}),Y=n(),X={logs:L,spans:q,metrics:K,errors:M,llm:G,activity:k};function Z(e){return e.signal===`errors`?Y.jsx(te,{...e}):Y.jsx(Q,{...e})}function Q(e){let t=function(e){let{id:t,role:n,services:r}=m(),{user:a}=f(),s=n!==`viewer`&&!r,c=`plimsoll.key.${a?.id}.${t}`,d=u({...x(`/projects/{project}/keys`,{project:t}),enabled:s}),p=i({async mutationFn(){let e=`Set-up, ${new Date().toISOString().slice(0,10)}, ${a?.name}`.slice(0,200);sessionStorage.setItem(c,JSON.stringify(await o.post(`/projects/{project}/keys`,{project:t},{name:e})))},onSuccess:l}),h=JSON.parse(sessionStorage.getItem(c)??`null`),g=h&&d.data?.rows.some(({id:e,expires:t})=>e===h.id&&!t)?h:void 0,{mutate:_,isIdle:v}=p,y=e&&d.isSuccess&&!g&&v;return O.useEffect(()=>{y&&_()},[y,_]),{key:g,mayCreate:s,create:_,isCreating:p.isPending,error:p.error??d.error}}(w().data?.rows.every(({outcome:e})=>e===`refused`)??!1),n={noun:`key`,needed:`an ingest key`,standIn:`YOUR_INGEST_KEY`,note:`This key was made for you and can only send. Keep it: once this tab closes it cannot be shown again.`};return Y.jsx($,{...e,credential:{...t,...n}})}function te(e){let{dsn:t,...n}=function(){let{id:e,name:t,role:n,services:r}=m(),a=n!==`viewer`&&!r,s=u({...x(`/projects/{project}/dsns`,{project:e}),enabled:a}),c=i({mutationFn:()=>o.post(`/projects/{project}/dsns`,{project:e},{name:t}),onSuccess:l}),d=s.data?.rows.toSorted((e,t)=>e.id-t.id).at(-1),{mutate:f,isIdle:p}=c,h=s.isSuccess&&!d&&p;return O.useEffect(()=>{h&&f()},[h,f]),{dsn:d,mayCreate:a,create:f,isCreating:s.isLoading||c.isPending,error:c.error??s.error}}(),r={noun:`DSN`,needed:`a DSN`,standIn:`YOUR_DSN`,note:`A DSN can only send, and may be public. This one's errors belong to the service “${t?.name}”; make one for each service in Settings.`};return Y.jsx($,{...e,credential:{...n,...r,key:t&&{id:t.id,key:t.dsn}}})}function $({signal:e,title:t,action:n,onShow:r,credential:i}){let a=X[e],o=Object.fromEntries(Object.entries(a).map(([e,{title:t}])=>[e,t])),[c,l]=O.useState(``),u=d(a,c)??Object.keys(a)[0]??``,f=w().data?.rows,{key:p,mayCreate:m,create:h,isCreating:g,error:_}=i,x=a[u];return Y.jsxs(ee,{title:t,action:n,lead:`${e===`activity`?`Three steps show your customers their own activity`:`Paste one of these`}. Secrets in your ${y(e)} are masked before anything is stored.`,children:[Y.jsx(b,{label:`Ways to send`,value:u,options:o,onChange:l,children:Y.jsxs(`div`,{className:`stack snippet`,children:[x&&Y.jsx(ne,{snippet:x,secret:p?.key??i.standIn}),_&&Y.jsx(s,{error:_}),p&&Y.jsx(`small`,{children:i.note})]})}),p?Y.jsx(re,{signal:e,counts:f?.filter(t=>t.key_id===p.id&&t.signal===e)??[],onShow:r}):Y.jsxs(`div`,{className:`arrival`,children:[Y.jsx(S,{}),Y.jsxs(`p`,{children:[`The snippets need `,i.needed,`.`,!m&&` Ask a member or an admin for one.`]}),m&&Y.jsxs(v,{look:`primary`,"aria-busy":g,onClick:()=>g||h(),children:[`Create a `,i.noun]})]})]})}function ne({snippet:{lead:e,code:t},secret:n}){let[{public_url:r},{id:i}]=[f(),m()],[a,o]=O.useState(`curl`),s=typeof t==`function`?t:t[a];return Y.jsxs(Y.Fragment,{children:[Y.jsx(`p`,{children:e}),typeof t!=`function`&&Y.jsx(`div`,{children:Y.jsx(_,{label:`Language`,value:a,options:Object.fromEntries(Object.keys(t).map(e=>[e,e])),onChange:o})}),Y.jsx(p,{label:`the snippet`,children:s?.(r,n,i)??``})]})}function re({signal:e,counts:t,onShow:n}){let r=T(t,({outcome:e})=>e),i=r.find(({outcome:e})=>e===`accepted`),o=r.find(({outcome:e})=>e!==`dropped`);return Y.jsxs(`div`,{className:`arrival ${i?`accepted`:o?.outcome??``}`,role:`status`,children:[i?Y.jsx(a,{}):o?Y.jsx(C,{}):Y.jsx(D,{}),Y.jsxs(`p`,{children:[i&&`It works: ${c(i.records,`record`)} received. `,o?.outcome===`refused`&&`The last request was refused. ${h(o.example??o.reason??``)}`,!o&&`Waiting for the first record…`]}),i&&Y.jsxs(v,{look:`primary`,onClick:n,children:[`Show the `,y(e)]})]})}export{J as n,Z as t};