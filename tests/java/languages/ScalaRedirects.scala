// verdict: infinite
// loop: ScalaRedirects$.resolve
// ends: no
// jars: scala-library-2.13.16.jar
// Two pages redirect to each other. The loop is the one that scalac makes of a tail call in a pattern match.
import scala.annotation.tailrec

object ScalaRedirects {
  @tailrec
  def resolve(redirects: Map[String, String], path: String): String = redirects.get(path) match {
    case Some(target) => resolve(redirects, target)
    case None         => path
  }

  def main(args: Array[String]): Unit =
    println(resolve(Map("/" -> "/home", "/home" -> "/login", "/login" -> "/home"), "/"))
}
