import{t as e}from"./circle-check-Cn8_4ayV.js";import{Br as t,Ir as w,Lr as r,Nt as i,Qt as a,Vr as o,_r as s,cn as c,cr as l,fn as u,gn as d,hn as f,ir as p,ln as m,lr as h,nn as g,pn as _,pr as v,ur as y,zr as b}from"./index-CacgRyxx.js";import{t as x}from"./key-round-B8dAYzL_.js";import{t as S}from"./triangle-exclamation-point-Dnu90WR2.js";import{t as C}from"./Section-DJt51MnQ.js";import{n,t as T}from"./intake-CeG9upIQ.js";var E={name:`circle-dashed`,size:24,node:[[`path`,{d:`M10.1 2.182a10 10 0 0 1 3.8 0`,key:`5ilxe3`}],[`path`,{d:`M13.9 21.818a10 10 0 0 1-3.8 0`,key:`11zvb9`}],[`path`,{d:`M17.609 3.721a10 10 0 0 1 2.69 2.7`,key:`1iw5b2`}],[`path`,{d:`M2.182 13.9a10 10 0 0 1 0-3.8`,key:`c0bmvh`}],[`path`,{d:`M20.279 17.609a10 10 0 0 1-2.7 2.69`,key:`1ruxm7`}],[`path`,{d:`M21.818 10.1a10 10 0 0 1 0 3.8`,key:`qkgqxc`}],[`path`,{d:`M3.721 6.391a10 10 0 0 1 2.7-2.69`,key:`1mcia2`}],[`path`,{d:`M6.391 20.279a10 10 0 0 1-2.69-2.7`,key:`1fvljs`}]]};E.node;var D=p(E),O=o(t(),1),k=(e,t,w)=>({title:e,lead:`If the program already uses Sentry's SDK, change only its DSN. Otherwise: ${t}`,code:(e,t)=>w(t)}),A=(e,t)=>k(e,`npm install ${t}`,e=>`import * as Sentry from "${t}";

Sentry.init({ dsn: "${e}", release: "my-app@1.0.0" });
Sentry.captureException(new Error("It works"));`),j={curl:{title:`curl`,lead:`Send one error from a terminal, as Sentry's SDKs do.`,code:function(e,t){let{username:w=`KEY`,pathname:r=`/PROJECT`}=URL.canParse(t)?new URL(t):{};return`curl '${e}/api${r}/store/?sentry_key=${w}' \\
  -H 'Content-Type: application/json' \\
  -d '{"exception":{"values":[{"type":"Greeting","value":"It works"}]}}'`}},browser:A(`Browser`,`@sentry/browser`),node:A(`Node.js`,`@sentry/node`),python:k(`Python`,`pip install sentry-sdk`,e=>`import sentry_sdk

sentry_sdk.init(dsn="${e}", release="my-app@1.0.0")
sentry_sdk.capture_exception(RuntimeError("It works"))`),go:k(`Go`,`go get github.com/getsentry/sentry-go`,e=>`err := sentry.Init(sentry.ClientOptions{Dsn: "${e}", Release: "my-app@1.0.0"})
if err != nil {
	log.Fatal(err)
}
defer sentry.Flush(2 * time.Second)
sentry.CaptureException(errors.New("it works"))`),other:{title:`Other SDKs`,lead:`Most of Sentry's server SDKs read these. OpenTelemetry needs no DSN: the exceptions in its spans and logs become issues.`,code:(e,t)=>`export SENTRY_DSN=${t}
export SENTRY_RELEASE=my-app@1.0.0
export SENTRY_ENVIRONMENT=production`}},M=e=>new URL(e).port||(e.startsWith(`https:`)?`443`:`80`),N=e=>new URL(e).port?e:`${e}:${M(e)}`,P=e=>(t,w)=>`export OTEL_SERVICE_NAME=my-app
export OTEL_${e}_EXPORTER=otlp
export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf
export OTEL_EXPORTER_OTLP_ENDPOINT=${t}
export OTEL_EXPORTER_OTLP_HEADERS='Authorization=Bearer%20${w}'`,F=e=>({title:`Collector`,lead:`Add this exporter to an OpenTelemetry Collector, and name it in the ${e} pipeline. Older ones call it otlphttp.`,code:(t,w)=>`exporters:
  otlp_http/plimsoll:
    endpoint: ${t}
    headers:
      Authorization: Bearer ${w}

service:
  pipelines:
    ${e}:
      receivers: [otlp]
      exporters: [otlp_http/plimsoll]`}),I={curl:{title:`curl`,lead:`Send one line from a terminal. The same address takes JSON lines, a JSON array or plain text.`,code:(e,t)=>`curl ${e}/ingest/logs \\
  -H 'Authorization: Bearer ${t}' \\
  -d '{"service":"my-app","level":"info","message":"Hello from curl"}'`},sdk:{title:`OpenTelemetry SDK`,lead:`Set these for a program in any language that sends its logs through an OpenTelemetry SDK.`,code:P(`LOGS`)},collector:F(`logs`),vector:{title:`Vector`,lead:`Add this sink to Vector, with your own sources as its inputs.`,code:(e,t)=>`sinks:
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
  hosts: ["${N(e)}/elasticsearch"]
  api_key: "plimsoll:${t}"
  allow_older_versions: true`},logstash:{title:`Logstash`,lead:`Add this output beside the one that you have.`,code:(e,t)=>`output {
  elasticsearch {
    hosts    => ["${N(e)}/elasticsearch"]
    user     => "plimsoll"
    password => "${t}"
  }
}`},fluentBit:{title:`Fluent Bit`,lead:`Add this output beside the one that you have.`,code:(e,t)=>`[OUTPUT]
    Name               es
    Match              *
    Host               ${new URL(e).hostname}
    Port               ${M(e)}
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
plimsoll import --service my-app app.log`}},L=(e,t=``)=>`Change the base URL. Your own ${e} key passes through, and is never stored. The other headers are optional tags. ${t}`,R=e=>[[`X-Plimsoll-Key`,e],[`X-Plimsoll-Prompt`,`greeting`],[`X-Plimsoll-Customer`,`acme`]],z=e=>[...R(e),[`Content-Type`,`application/json`]].map(([e,t])=>`  -H '${e}: ${t}' \\`).join(`
`),B=(e,t,w)=>`{
${R(e).map(([e,r])=>`${t}${w}"${e}": "${r}",
`).join(``)}${t}}`,V=`[{"role": "user", "content": "Hello"}]`,H=(e,t,w,r)=>`from ${e} import ${t}

client = ${t}(
    base_url="${w}",
    default_headers=${B(r,`    `,`    `)},
)`,U=(e,t,w,r)=>`import ${t} from "${e}";

const client = new ${t}({
  baseURL: "${w}",
  defaultHeaders: ${B(r,`  `,`  `)},
});`,W={openai:{title:`OpenAI`,lead:L(`OpenAI`,`For a compatible server, add it as a provider in Settings.`),code:{curl:(e,t)=>`curl ${e}/llm/openai/v1/chat/completions \\
  -H "Authorization: Bearer $OPENAI_API_KEY" \\
${z(t)}
  -d '{"model": "gpt-5-mini", "messages": ${V}}'`,Python:(e,t)=>`${H(`openai`,`OpenAI`,`${e}/llm/openai/v1`,t)}
print(client.responses.create(model="gpt-5-mini", input="Hello").output_text)`,"Node.js":(e,t)=>`${U(`openai`,`OpenAI`,`${e}/llm/openai/v1`,t)}
const reply = await client.responses.create({ model: "gpt-5-mini", input: "Hello" });
console.log(reply.output_text);`}},anthropic:{title:`Anthropic`,lead:L(`Anthropic`),code:{curl:(e,t)=>`curl ${e}/llm/anthropic/v1/messages \\
  -H "x-api-key: $ANTHROPIC_API_KEY" \\
  -H 'anthropic-version: 2023-06-01' \\
${z(t)}
  -d '{"model": "claude-haiku-4-5", "max_tokens": 100, "messages": ${V}}'`,Python:(e,t)=>`${H(`anthropic`,`Anthropic`,`${e}/llm/anthropic`,t)}
messages = ${V}
print(client.messages.create(model="claude-haiku-4-5", max_tokens=100, messages=messages).content)`,"Node.js":(e,t)=>`${U(`@anthropic-ai/sdk`,`Anthropic`,`${e}/llm/anthropic`,t)}
const messages = [{ role: "user", content: "Hello" }];
const reply = await client.messages.create({ model: "claude-haiku-4-5", max_tokens: 100, messages });
console.log(reply.content);`}},gemini:{title:`Gemini`,lead:L(`Gemini`),code:{curl:(e,t)=>`curl ${e}/llm/gemini/v1beta/models/gemini-2.5-flash:generateContent \\
  -H "x-goog-api-key: $GEMINI_API_KEY" \\
${z(t)}
  -d '{"contents": [{"parts": [{"text": "Hello"}]}]}'`,Python:(e,t)=>`from google import genai

client = genai.Client(http_options={
    "base_url": "${e}/llm/gemini",
    "headers": ${B(t,`    `,`    `)},
})
print(client.models.generate_content(model="gemini-2.5-flash", contents="Hello").text)`,"Node.js":(e,t)=>`import { GoogleGenAI } from "@google/genai";

const client = new GoogleGenAI({
  httpOptions: {
    baseUrl: "${e}/llm/gemini",
    headers: ${B(t,`    `,`  `)},
  },
});
const reply = await client.models.generateContent({ model: "gemini-2.5-flash", contents: "Hello" });
console.log(reply.text);`}},sdk:{title:`OpenTelemetry`,lead:`Set these for a program with OpenTelemetry's GenAI instrumentation, OpenInference, OpenLLMetry or the Vercel AI SDK. Its spans become calls, with no proxy. OpenTelemetry's own records what was said only if the last is set.`,code:(e,t)=>`${P(`TRACES`)(e,t)}
export OTEL_LOGS_EXPORTER=otlp
export OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true`}},G={curl:{title:`curl`,lead:`Send one span from a terminal, as OTLP in JSON.`,code:(e,t)=>`now=$(date +%s)
curl ${e}/v1/traces \\
  -H 'Authorization: Bearer ${t}' \\
  -H 'Content-Type: application/json' \\
  -d '{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"my-app"}}]},
  "scopeSpans":[{"spans":[{"name":"GET /hello","kind":2,
  "traceId":"'$(printf %032x $now)'","spanId":"0000000000000001",
  "startTimeUnixNano":"'$((now - 1))'000000000","endTimeUnixNano":"'$((now - 1))'120000000"}]}]}]}'`},sdk:{title:`OpenTelemetry SDK`,lead:`Set these for a program in any language that is instrumented with OpenTelemetry.`,code:P(`TRACES`)},collector:F(`traces`)},K=b(),q={logs:I,spans:G,errors:j,llm:W};function J(e){return e.signal===`errors`?K.jsx(X,{...e}):K.jsx(Y,{...e})}function Y(e){let t=function(e){let{id:t,role:i,services:a}=l(),{user:o}=h(),c=i!==`viewer`&&!a,u=`plimsoll.key.${o?.id}.${t}`,d=r({...v(`/projects/{project}/keys`,{project:t}),enabled:c}),f=w({async mutationFn(){let e=`Set-up, ${new Date().toISOString().slice(0,10)}, ${o?.name}`.slice(0,200);sessionStorage.setItem(u,JSON.stringify(await s.post(`/projects/{project}/keys`,{project:t},{name:e})))},onSuccess:y}),p=JSON.parse(sessionStorage.getItem(u)??`null`),m=p&&d.data?.rows.some(({id:e,expires:t})=>e===p.id&&!t)?p:void 0,{mutate:g,isIdle:_}=f,b=e&&d.isSuccess&&!m&&_;return O.useEffect(()=>{b&&g()},[b,g]),{key:m,mayCreate:c,create:g,isCreating:f.isPending,error:f.error??d.error}}(n().data?.rows.every(({outcome:e})=>e===`refused`)??!1),i={noun:`key`,needed:`an ingest key`,standIn:`YOUR_INGEST_KEY`,note:`This key was made for you and can only send. Keep it: once this tab closes it cannot be shown again.`};return K.jsx(Z,{...e,credential:{...t,...i}})}function X(e){let{dsn:t,...i}=function(){let{id:e,name:t,role:i,services:a}=l(),o=i!==`viewer`&&!a,c=r({...v(`/projects/{project}/dsns`,{project:e}),enabled:o}),u=w({mutationFn:()=>s.post(`/projects/{project}/dsns`,{project:e},{name:t}),onSuccess:y}),d=c.data?.rows.toSorted((e,t)=>e.id-t.id).at(-1),{mutate:f,isIdle:p}=u,m=c.isSuccess&&!d&&p;return O.useEffect(()=>{m&&f()},[m,f]),{dsn:d,mayCreate:o,create:f,isCreating:c.isLoading||u.isPending,error:u.error??c.error}}(),a={noun:`DSN`,needed:`a DSN`,standIn:`YOUR_DSN`,note:`A DSN can only send, and may be public. This one's errors belong to the service “${t?.name}”; make one for each service in Settings.`};return K.jsx(Z,{...e,credential:{...i,...a,key:t&&{id:t.id,key:t.dsn}}})}function Z({signal:e,title:t,action:w,onShow:r,credential:i}){let o=q[e],s=Object.fromEntries(Object.entries(o).map(([e,{title:t}])=>[e,t])),[c,l]=O.useState(``),f=m(o,c)??Object.keys(o)[0]??``,p=n().data?.rows,{key:h,mayCreate:_,create:v,isCreating:y,error:b}=i,S=o[f];return K.jsxs(C,{title:t,action:w,lead:`Paste one of these. Secrets in your ${u(e)} are masked before anything is stored.`,children:[K.jsx(d,{label:`Ways to send`,value:f,options:s,onChange:l,children:K.jsxs(`div`,{className:`stack snippet`,children:[S&&K.jsx(Q,{snippet:S,secret:h?.key??i.standIn}),b&&K.jsx(a,{error:b}),h&&K.jsx(`small`,{children:i.note})]})}),h?K.jsx($,{signal:e,counts:p?.filter(t=>t.key_id===h.id&&t.signal===e)??[],onShow:r}):K.jsxs(`div`,{className:`arrival`,children:[K.jsx(x,{}),K.jsxs(`p`,{children:[`The snippets need `,i.needed,`.`,!_&&` Ask a member or an admin for one.`]}),_&&K.jsxs(g,{look:`primary`,"aria-busy":y,onClick:()=>y||v(),children:[`Create a `,i.noun]})]})]})}function Q({snippet:{lead:e,code:t},secret:w}){let{public_url:r}=h(),[a,o]=O.useState(`curl`),s=typeof t==`function`?t:t[a];return K.jsxs(K.Fragment,{children:[K.jsx(`p`,{children:e}),typeof t!=`function`&&K.jsx(`div`,{children:K.jsx(f,{label:`Language`,value:a,options:Object.fromEntries(Object.keys(t).map(e=>[e,e])),onChange:o})}),K.jsx(i,{label:`the snippet`,children:s?.(r,w)??``})]})}function $({signal:t,counts:w,onShow:r}){let i=T(w,({outcome:e})=>e),a=i.find(({outcome:e})=>e===`accepted`),o=i.find(({outcome:e})=>e!==`dropped`);return K.jsxs(`div`,{className:`arrival ${a?`accepted`:o?.outcome??``}`,role:`status`,children:[a?K.jsx(e,{}):o?K.jsx(S,{}):K.jsx(D,{}),K.jsxs(`p`,{children:[a&&`It works: ${c(a.records,`record`)} received. `,o?.outcome===`refused`&&`The last request was refused. ${_(o.example??o.reason??``)}`,!o&&`Waiting for the first record…`]}),a&&K.jsxs(g,{look:`primary`,onClick:r,children:[`Show the `,u(t)]})]})}export{J as FirstSteps};