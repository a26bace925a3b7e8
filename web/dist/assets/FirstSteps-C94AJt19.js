import{t as e}from"./circle-check-C2Ng-PRQ.js";import{$n as t,Cr as n,Et as r,Ht as i,Jn as a,Kt as o,Qt as s,Sr as c,Wn as l,Xn as u,Yn as d,br as f,in as p,rr as m,tn as h,wr as g,yr as _}from"./index-CVIwhDw5.js";import{t as v}from"./key-round-D43-mUFG.js";import{t as y}from"./Section-DdoEsOkq.js";import{n as b,t as x}from"./intake-DiGnfBAh.js";var S={name:`circle-dashed`,size:24,node:[[`path`,{d:`M10.1 2.182a10 10 0 0 1 3.8 0`,key:`5ilxe3`}],[`path`,{d:`M13.9 21.818a10 10 0 0 1-3.8 0`,key:`11zvb9`}],[`path`,{d:`M17.609 3.721a10 10 0 0 1 2.69 2.7`,key:`1iw5b2`}],[`path`,{d:`M2.182 13.9a10 10 0 0 1 0-3.8`,key:`c0bmvh`}],[`path`,{d:`M20.279 17.609a10 10 0 0 1-2.7 2.69`,key:`1ruxm7`}],[`path`,{d:`M21.818 10.1a10 10 0 0 1 0 3.8`,key:`qkgqxc`}],[`path`,{d:`M3.721 6.391a10 10 0 0 1 2.7-2.69`,key:`1mcia2`}],[`path`,{d:`M6.391 20.279a10 10 0 0 1-2.69-2.7`,key:`1fvljs`}]]};S.node;var C=l(S),w={name:`triangle-exclamation-point`,size:24,node:[[`path`,{d:`m21.73 18-8-14a2 2 0 0 0-3.48 0l-8 14A2 2 0 0 0 4 21h16a2 2 0 0 0 1.73-3`,key:`wmoenq`}],[`path`,{d:`M12 9v4`,key:`juzpu7`}],[`path`,{d:`M12 17h.01`,key:`p32p05`}]],aliases:[`alert-triangle`,`triangle-alert`]};w.node;var T=l(w),E=g(n(),1),D=(e,t,n)=>({title:e,lead:`If the program already uses Sentry's SDK, change only its DSN. Otherwise: ${t}`,code:(e,t)=>n(t)}),O=(e,t)=>D(e,`npm install ${t}`,e=>`import * as Sentry from "${t}";

Sentry.init({ dsn: "${e}", release: "my-app@1.0.0" });
Sentry.captureException(new Error("It works"));`),k={curl:{title:`curl`,lead:`Send one error from a terminal, as Sentry's SDKs do.`,code:function(e,t){let{username:n=`KEY`,pathname:r=`/PROJECT`}=URL.canParse(t)?new URL(t):{};return`curl '${e}/api${r}/store/?sentry_key=${n}' \\
  -H 'Content-Type: application/json' \\
  -d '{"exception":{"values":[{"type":"Greeting","value":"It works"}]}}'`}},browser:O(`Browser`,`@sentry/browser`),node:O(`Node.js`,`@sentry/node`),python:D(`Python`,`pip install sentry-sdk`,e=>`import sentry_sdk

sentry_sdk.init(dsn="${e}", release="my-app@1.0.0")
sentry_sdk.capture_exception(RuntimeError("It works"))`),go:D(`Go`,`go get github.com/getsentry/sentry-go`,e=>`err := sentry.Init(sentry.ClientOptions{Dsn: "${e}", Release: "my-app@1.0.0"})
if err != nil {
	log.Fatal(err)
}
defer sentry.Flush(2 * time.Second)
sentry.CaptureException(errors.New("it works"))`),other:{title:`Other SDKs`,lead:`Most of Sentry's server SDKs read these. OpenTelemetry needs no DSN: the exceptions in its spans and logs become issues.`,code:(e,t)=>`export SENTRY_DSN=${t}
export SENTRY_RELEASE=my-app@1.0.0
export SENTRY_ENVIRONMENT=production`}},A=e=>new URL(e).port||(e.startsWith(`https:`)?`443`:`80`),j=e=>new URL(e).port?e:`${e}:${A(e)}`,M=e=>(t,n)=>`export OTEL_SERVICE_NAME=my-app
export OTEL_${e}_EXPORTER=otlp
export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf
export OTEL_EXPORTER_OTLP_ENDPOINT=${t}
export OTEL_EXPORTER_OTLP_HEADERS='Authorization=Bearer%20${n}'`,N=e=>({title:`Collector`,lead:`Add this exporter to an OpenTelemetry Collector, and name it in the ${e} pipeline. Older ones call it otlphttp.`,code:(t,n)=>`exporters:
  otlp_http/plimsoll:
    endpoint: ${t}
    headers:
      Authorization: Bearer ${n}

service:
  pipelines:
    ${e}:
      receivers: [otlp]
      exporters: [otlp_http/plimsoll]`}),P={curl:{title:`curl`,lead:`Send one line from a terminal. The same address takes JSON lines, a JSON array or plain text.`,code:(e,t)=>`curl ${e}/ingest/logs \\
  -H 'Authorization: Bearer ${t}' \\
  -d '{"service":"my-app","level":"info","message":"Hello from curl"}'`},sdk:{title:`OpenTelemetry SDK`,lead:`Set these for a program in any language that sends its logs through an OpenTelemetry SDK.`,code:M(`LOGS`)},collector:N(`logs`),vector:{title:`Vector`,lead:`Add this sink to Vector, with your own sources as its inputs.`,code:(e,t)=>`sinks:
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
  hosts: ["${j(e)}/elasticsearch"]
  api_key: "plimsoll:${t}"
  allow_older_versions: true`},logstash:{title:`Logstash`,lead:`Add this output beside the one that you have.`,code:(e,t)=>`output {
  elasticsearch {
    hosts    => ["${j(e)}/elasticsearch"]
    user     => "plimsoll"
    password => "${t}"
  }
}`},fluentBit:{title:`Fluent Bit`,lead:`Add this output beside the one that you have.`,code:(e,t)=>`[OUTPUT]
    Name               es
    Match              *
    Host               ${new URL(e).hostname}
    Port               ${A(e)}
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
plimsoll import --service my-app app.log`}},F={curl:{title:`curl`,lead:`Send one span from a terminal, as OTLP in JSON.`,code:(e,t)=>`now=$(date +%s)
curl ${e}/v1/traces \\
  -H 'Authorization: Bearer ${t}' \\
  -H 'Content-Type: application/json' \\
  -d '{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"my-app"}}]},
  "scopeSpans":[{"spans":[{"name":"GET /hello","kind":2,
  "traceId":"'$(printf %032x $now)'","spanId":"0000000000000001",
  "startTimeUnixNano":"'$((now - 1))'000000000","endTimeUnixNano":"'$((now - 1))'120000000"}]}]}]}'`},sdk:{title:`OpenTelemetry SDK`,lead:`Set these for a program in any language that is instrumented with OpenTelemetry.`,code:M(`TRACES`)},collector:N(`traces`)},I=c(),L={logs:P,spans:F,errors:k};function R(e){return e.signal===`errors`?I.jsx(B,{...e}):I.jsx(z,{...e})}function z(e){let n=function(e){let{id:n,role:r,services:i}=a(),{user:o}=d(),s=r!==`viewer`&&!i,c=`plimsoll.key.${o?.id}.${n}`,l=f({...t(`/projects/{project}/keys`,{project:n}),enabled:s}),p=_({async mutationFn(){let e=`Set-up, ${new Date().toISOString().slice(0,10)}, ${o?.name}`.slice(0,200);sessionStorage.setItem(c,JSON.stringify(await m.post(`/projects/{project}/keys`,{project:n},{name:e})))},onSuccess:u}),h=JSON.parse(sessionStorage.getItem(c)??`null`),g=h&&l.data?.rows.some(({id:e,expires:t})=>e===h.id&&!t)?h:void 0,{mutate:v,isIdle:y}=p,b=e&&l.isSuccess&&!g&&y;return E.useEffect(()=>{b&&v()},[b,v]),{key:g,mayCreate:s,create:v,isCreating:p.isPending,error:p.error??l.error}}(b().data?.rows.every(({outcome:e})=>e===`refused`)??!1),r={noun:`key`,needed:`an ingest key`,standIn:`YOUR_INGEST_KEY`,note:`This key was made for you and can only send. Keep it: once this tab closes it cannot be shown again.`};return I.jsx(V,{...e,credential:{...n,...r}})}function B(e){let{dsn:n,...r}=function(){let{id:e,name:n,role:r,services:i}=a(),o=r!==`viewer`&&!i,s=f({...t(`/projects/{project}/dsns`,{project:e}),enabled:o}),c=_({mutationFn:()=>m.post(`/projects/{project}/dsns`,{project:e},{name:n}),onSuccess:u}),l=s.data?.rows.toSorted((e,t)=>e.id-t.id).at(-1),{mutate:d,isIdle:p}=c,h=s.isSuccess&&!l&&p;return E.useEffect(()=>{h&&d()},[h,d]),{dsn:l,mayCreate:o,create:d,isCreating:s.isLoading||c.isPending,error:c.error??s.error}}(),i={noun:`DSN`,needed:`a DSN`,standIn:`YOUR_DSN`,note:`A DSN can only send, and may be public. This one's errors belong to the service “${n?.name}”; make one for each service in Settings.`};return I.jsx(V,{...e,credential:{...r,...i,key:n&&{id:n.id,key:n.dsn}}})}function V({signal:e,title:t,action:n,onShow:a,credential:s}){let{public_url:c}=d(),l=L[e],u=Object.fromEntries(Object.entries(l).map(([e,{title:t}])=>[e,t])),[f,m]=E.useState(`curl`),h=f in l?f:`curl`,g=b().data?.rows,{key:_,mayCreate:x,create:S,isCreating:C,error:w}=s,T=l[h]??l.curl;return I.jsxs(y,{title:t,action:n,lead:`Paste one of these. Secrets in your ${e} are masked before anything is stored.`,children:[I.jsx(p,{label:`Ways to send`,value:h,options:u,onChange:m,children:I.jsxs(`div`,{className:`stack snippet`,children:[I.jsx(`p`,{children:T.lead}),I.jsx(r,{label:`the snippet`,children:T.code(c,_?.key??s.standIn)}),w&&I.jsx(i,{error:w}),_&&I.jsx(`small`,{children:s.note})]})}),_?I.jsx(H,{signal:e,counts:g?.filter(t=>t.key_id===_.id&&t.signal===e)??[],onShow:a}):I.jsxs(`div`,{className:`arrival`,children:[I.jsx(v,{}),I.jsxs(`p`,{children:[`The snippets need `,s.needed,`.`,!x&&` Ask a member or an admin for one.`]}),x&&I.jsxs(o,{look:`primary`,"aria-busy":C,onClick:()=>C||S(),children:[`Create a `,s.noun]})]})]})}function H({signal:t,counts:n,onShow:r}){let i=x(n,({outcome:e})=>e),a=i.find(({outcome:e})=>e===`accepted`),c=i.find(({outcome:e})=>e!==`dropped`);return I.jsxs(`div`,{className:`arrival ${a?`accepted`:c?.outcome??``}`,role:`status`,children:[a?I.jsx(e,{}):c?I.jsx(T,{}):I.jsx(C,{}),I.jsxs(`p`,{children:[a&&`It works: ${s(a.records,`record`)} received. `,c?.outcome===`refused`&&`The last request was refused. ${h(c.example??c.reason??``)}`,!c&&`Waiting for the first record…`]}),a&&I.jsxs(o,{look:`primary`,onClick:r,children:[`Show the `,t]})]})}export{R as FirstSteps};