package grouping

import (
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

// calls calls counts with each frame, and what it counts as: "" if it is a library's or generated, and
// only its file if it is anonymous.
func calls(counts func(platform, frame, want string)) {
	each := func(platform, want string, frames ...string) {
		for _, frame := range frames {
			counts(platform, frame, want)
		}
	}
	each("go", "cart in (*Cart).Add", "(*Cart).Add|/src/cart.go|shop/cart", "(*Cart[...]).Add.func2.1||example.com/shop/cart/v2",
		"(*Cart).Add-range1||shop/cart", "(*Cart).Add.gowrap1||shop/cart", "(*Cart).Add-fm||shop/cart")
	each("go", "main in sha256", "sha256|/home/a@vm/main.go|main")
	each("go", "", "(*conn).serve|/usr/local/go/src/net/http/server.go|net/http", "+Next|/go/pkg/mod/example.com/gin@v1.9.1/c.go|example.com/gin",
		"Get|/src/vendor/example.com/x/x.go|example.com/x", "recordStackTrace||go.opentelemetry.io/otel/sdk/trace")

	each("python", "cart in add", "add|/srv/releases/7/shop/cart.py", `Cart.add|C:\shop\cart.py`, "+add|/v/site-packages/shop/cart.py", "add|/app/mylib/python/cart.py")
	each("python", "cart", "<lambda>|cart.py", "<genexpr>|cart.py")
	each("python", "", "get|/v/site-packages/a.py", "run|/usr/lib/python3.12/threading.py", "_load|<frozen importlib._bootstrap>", `run|C:\Python312\Lib\threading.py`)

	each("java", "Cart in add", "add|Cart.java|com.shop.Cart", "lambda$add$12||com.shop.Cart", "add$lambda$0||com.shop.Cart", "add$default||com.shop.Cart",
		"add||com.shop.Cart$2", "$anonfun$add$1||com.shop.Cart", "add-WZ4Q5Ns||com.shop.Cart", "+add||org.apache.shop.Cart")
	each("java", "", "add||com.shop.Cart$$EnhancerBySpringCGLIB$$5f2a", "add||com.shop.Cart$$SpringCGLIB$$0", "+add||jdk.proxy2.$Proxy87", "run||com.shop.Cart$$Lambda$14",
		"add||com.shop.Cart_ClientProxy", "access$000||com.shop.Cart", "run||java.lang.Thread", "invoke||org.springframework.aop.Proxy")

	each("csharp", "Cart in Add", "Add|/src/Cart.cs|Shop.Cart", "MoveNext||Shop.Cart+<Add>d__4", "MoveNext||Shop.Cart.<Add>d__17`1", "<Add>b__0_1||Shop.Cart+<>c",
		"MoveNext||Shop.Cart.<>c__DisplayClass3_0.<<Add>b__0>d", "Add[T]||Shop.Cart`1", "async Task<int> Cart.Add(string sku)+(?) => { }", "Shop.Cart.Add",
		"Add { <lambda> }||Shop.Cart", "void Cart.Add<TKey, TValue>(TKey key)", "Task<(int, string)> Cart<T>.Add()")
	each("csharp", "", "+lambda_method12", "Run||System.Threading.Tasks.Task", "Add||Castle.Proxies.CartProxy")

	each("javascript", "cart in add", "add|https://a.example/v12/cart.js?v=3", "Cart.prototype.add|/app/cart.ts", "async Cart.add [as put]|file:///cart.mjs",
		"add$1|cart.4f9a1c.chunk.js", "mount/add|https://cdn.example/cart-BxkQwZrT.js", "add|cart-a-bcdef1.js", "add|cart-0123456789abcdef.js")
	each("javascript", "<*> in add", "add|https://a.example/orders/otter", "add|https://a.example/_nuxt/BxkQwZrT.js", "add|417.js", "add|417-0a1b2c3d4e5f.js")
	each("javascript", "oauth2 in add", "add|oauth2.js")
	each("javascript", "cart", "|cart.js", "?|cart.js", "Object.<anonymous>|cart.js", "add/<|cart.js", "Anonymous function|cart.js", "global code|cart.js", "t.Xe|cart.js", "eval|cart.js")
	each("javascript", "", "+use|webpack:///./node_modules/react/index.js", "+Array.map|<anonymous>", "map|[native code]", "run|node:internal/timers",
		"+run|chrome-extension://abc/a.js", "+run|https://a.example/vendor.4f9a1c.js", "+run|https://unpkg.com/a/a.js")

	each("php", "Cart in add", `App\Cart::add|/var/www/releases/9/Cart.php`, "class@anonymous /a.php0x7190ad3c35cf::add|Cart.php")
	each("php", "Cart", `App\Cart::App\{closure}|Cart.php`, "{closure:Cart::add():12}|Cart.php")
	each("php", "<*> in include", "include|/storage/views/0a1b2c3d4e5f0a1b2c3d4e5f0a1b2c3d.php")
	each("php", "", "run|/vendor/laravel/Route.php", "array_map|[internal]")

	each("ruby", "cart in add", "add|app/cart.rb", "block (2 levels) in Shop::Cart#add|/srv/20260102/cart.rb", "rescue in Cart.add|cart.rb")
	each("ruby", "show.html in _app_views_show_html_erb", "_app_views_show_html_erb__123_456|show.html.erb", "_app_views_show_html_erb___98_7|show.html.erb")
	each("ruby", "", "call|/usr/local/bundle/gems/rack-3.1/lib/rack.rb", "times|<internal:numeric>")

	each("native", "cart in shop::add", "shop::add::h0123456789abcdef|src/cart.rs", "shop::add::{{closure}}|cart.rs")
	each("native", "", "std::rt::lang_start|rt.rs", "run|/home/a/.cargo/registry/x.rs")
}

func TestWhatAFrameCountsAs(t *testing.T) {
	calls(func(platform, frame, want string) {
		if want != "" {
			want = "; " + want
		}
		if got := used(thrown(platform, "Failure: x", frame)); got != "Failure; x"+want {
			t.Errorf("%s %s counts as %q", platform, frame, got)
		}
	})
}

func TestFilesThatAFrameworkNamesCountWithTheirFolder(t *testing.T) {
	django := func(file string) *event.Fault { return thrown("python", "KeyError: 'id'", "get|"+file) }
	apart(t, django("orders/views.py"), django("users/views.py"))
	together(t, django("orders/views.py"), django("/srv/releases/7/orders/views.py"), django(`C:\shop\orders\v2\views.py`))
	together(t, django("/srv/releases/7/tasks.py"), django("/srv/releases/8/tasks.py"))
	next := func(file string) *event.Fault { return thrown("node", "Error: not found", "GET|"+file) }
	apart(t, next("app/api/orders/[id]/route.ts"), next("app/api/users/[id]/route.ts"))
	together(t, next("app/api/orders/[id]/route.ts"), next("/var/task/.next/server/app/api/orders/[id]/route.js"))
}

func TestInAppBelievesTheSender(t *testing.T) {
	for frame, want := range map[string]bool{"f|app.py": true, "-f|app.py": false, "f|/v/site-packages/a.py": false, "+f|/v/site-packages/a.py": true} {
		if got := InApp("python", &frames(frame)[0]); got != want {
			t.Errorf("%s: %v", frame, got)
		}
	}
}

func TestTypesLoseWhatABuildAdded(t *testing.T) {
	together(t, thrown("java", "com.shop.Failure$1: x", ""), thrown("java", "Failure$2: x", ""))
	together(t, thrown("php", "Exception@anonymous /a.php:3$0: x", ""), thrown("php", "Exception@anonymous /a.php:9$1: x", ""))
	together(t, thrown("javascript", "t: x", ""), thrown("javascript", "Xe: x", ""))
	apart(t, thrown("go", "*url.Error: x", ""), thrown("go", "*net.Error: x", ""))
}
