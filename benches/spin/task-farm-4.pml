chan d_0=[1] of {byte}; chan d_1=[1] of {byte}; chan d_2=[1] of {byte}; chan u_0=[1] of {short}; chan u_1=[1] of {short}; chan u_2=[1] of {short};
proctype W(chan i,o) { byte t; xr i; xs o; do :: i?t; if :: t==0 -> break :: atomic { t!=0 -> o!t*t; t=0 } fi od; end: false }
proctype M() { short v,s; byte n,k=4; xr u_0; xs d_0; xr u_1; xs d_1; xr u_2; xs d_2; d_0!1; d_1!2; d_2!3; 
 do
 :: d_step { u_0?v; s=s+v; v=0; n++; d_0!(k<=8->k:0); k=(k<=8->k+1:k) }
 :: d_step { u_1?v; s=s+v; v=0; n++; d_1!(k<=8->k:0); k=(k<=8->k+1:k) }
 :: d_step { u_2?v; s=s+v; v=0; n++; d_2!(k<=8->k:0); k=(k<=8->k+1:k) }
 :: atomic { n==8 -> assert(s==204) }; break
 od; end: false }
init { skip; atomic {
  run M();
  run W(d_0,u_0);
  run W(d_1,u_1);
  run W(d_2,u_2)
} }
