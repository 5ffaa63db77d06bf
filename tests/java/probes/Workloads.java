// ends: yes
// jars: js.jar h2.jar
// debs: librhino-java libh2-java
// Arguments: rhino or h2, and a number of rounds.
// Prints each round's result, and on standard error the processor time that this thread has used so far.
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.mozilla.javascript.Context;

public class Workloads {
    static final String SCRIPT = """
            (function () {
              function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
              var sieve = [], primes = [], counts = {}, caught = 0;
              for (var i = 2; i < 60000; i++) {
                if (sieve[i]) continue;
                primes.push(i);
                for (var j = i * 2; j < 60000; j += i) sieve[j] = true;
              }
              var words = primes.map(function (p) { return p.toString(36); }).sort();
              words.join(" ").replace(/[a-f]+\\d/g, function (word) { counts[word] = (counts[word] || 0) + 1; });
              for (var word in counts) {
                try { if (counts[word] % 7 == 0) throw word; } catch (e) { caught++; }
              }
              return [fib(22), words[999], caught, JSON.parse(JSON.stringify(counts)).a1].join();
            })()
            """;

    static Object rhino() {
        try (Context context = Context.enter()) {
            context.setOptimizationLevel(-1);
            return context.evaluateString(context.initStandardObjects(), SCRIPT, "work.js", 1, null);
        }
    }

    static Object h2() throws SQLException {
        try (Connection db = DriverManager.getConnection("jdbc:h2:mem:"); Statement sql = db.createStatement()) {
            sql.execute("create table item(id int primary key, kind int, name varchar, price decimal(9, 2))");
            sql.execute("create index on item(kind, name)");
            try (PreparedStatement insert = db.prepareStatement("insert into item values(?1, mod(?1, 499), ?2, ?1)")) {
                for (int id = 0; id < 5000; id++) {
                    insert.setInt(1, id);
                    insert.setString(2, Integer.toString(id * 7919, 36));
                    insert.execute();
                }
            }
            sql.execute("update item set price = price * 1.1 where name like '%a%'");
            sql.execute("delete from item where mod(id, 13) = 0");
            ResultSet rows = sql.executeQuery("""
                    select a.kind, count(*), sum(b.price), max(b.name) from item a
                    join item b on a.kind = b.kind and a.name < b.name group by a.kind order by 3 desc, 1""");
            StringBuilder result = new StringBuilder();
            while (rows.next()) {
                result.append(rows.getInt(1)).append(rows.getInt(2)).append(rows.getString(3)).append(rows.getString(4));
            }
            return result.toString().hashCode();
        }
    }

    public static void main(String[] args) throws SQLException {
        for (int round = 0; round < Integer.parseInt(args[1]); round++) {
            System.out.println(args[0].equals("rhino") ? rhino() : h2());
            System.err.println("cpu " + ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime());
        }
    }
}
